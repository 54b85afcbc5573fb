import { answerOf, at, listAt, messageIn, numberAt, ofType, type Source } from './source.js';

export const inspect: Source = {
  recognises: (record) =>
    'id' in record && 'epoch' in record && (at(record, 'output.choices') ?? record.target) !== undefined,
  rows(record) {
    const seconds = numberAt(record, 'total_time');
    const usage = at(record, 'output.usage');
    const row = {
      case_id: record.id,
      attempt: record.epoch,
      latency_ms: seconds === undefined ? undefined : `${seconds} s`,
      input_tokens: at(usage, 'input_tokens'),
      output_tokens: at(usage, 'output_tokens'),
      total_tokens: at(usage, 'total_tokens'),
    };
    const error = at(record, 'error');
    if (error !== undefined) return [{ ...row, error: messageIn(error) }];
    const message = at(record, 'output.choices.0.message');
    const content = at(record, 'output.completion') || at(message, 'content');
    if (content === undefined) return [row];
    return [
      {
        ...row,
        ...answerOf(
          Array.isArray(content) ? ofType(content, 'text') : [{ text: content }],
          listAt(message, 'tool_calls'),
        ),
      },
    ];
  },
};
