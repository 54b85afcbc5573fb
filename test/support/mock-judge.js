import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export const verdict = (passes, reason = 'Because.') => ({
  content: JSON.stringify({ reason, verdict: passes ? 'pass' : 'fail' }),
});

/**
 * An OpenAI-compatible endpoint on loopback. `judge.answer` gets the parsed question, and returns a message,
 * or `{status, headers, error}`. By default an output passes if it is "yes".
 */
export async function mockJudge() {
  const judge = { calls: [], active: 0, mostActive: 0, answer: ({ output }) => verdict(output === 'yes') };
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const question = JSON.parse(body.messages.at(-1).content);
    judge.calls.push({ ...body, question, url: request.url, headers: request.headers, at: Date.now() });
    judge.mostActive = Math.max(judge.mostActive, ++judge.active);
    const { status = 200, headers, error, ...message } = await judge.answer(question);
    judge.active--;
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    const completion = {
      choices: [{ index: 0, message: { role: 'assistant', ...message } }],
      usage: { prompt_tokens: 30, completion_tokens: 7 },
    };
    response.end(JSON.stringify(status === 200 ? completion : { error: { message: error ?? 'No.' } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  judge.settings = {
    CASEBOOK_JUDGE_URL: `http://127.0.0.1:${server.address().port}/v1`,
    CASEBOOK_JUDGE_KEY: 'judge-secret',
  };
  judge.close = () => server.close().closeAllConnections();
  return judge;
}
