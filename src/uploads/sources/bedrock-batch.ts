import { readClaudeMessage } from './anthropic-batch.js';
import { at, messageIn, type Source } from './source.js';

export const bedrockBatch: Source = {
  recognises: (record) =>
    'recordId' in record && ('modelOutput' in record || 'modelInput' in record || 'error' in record),
  rows(record) {
    const error = at(record, 'error');
    if (error !== undefined) return [{ case_id: record.recordId, error: messageIn(error) }];
    // Other models' outputs have other shapes, and are read through `columns`.
    return [
      { case_id: record.recordId, usage: at(record, 'modelOutput.usage'), ...readClaudeMessage(record.modelOutput) },
    ];
  },
};
