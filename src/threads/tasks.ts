export { findFault, runChecks } from '../checks/run.js';
export { readSheets } from '../uploads/formats/sheets.js';
