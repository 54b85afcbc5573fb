export { findFault, runChecks, runPackedChecks } from '../checks/run.js';
export { exportLines } from '../runs/export-lines.js';
export { parseCsv } from '../uploads/formats/csv-records.js';
export { readSheets } from '../uploads/formats/sheets.js';
