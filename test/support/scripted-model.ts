// A model on loopback that gives an agent's shell one command after another, in each vendor's wire format.
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
const plain = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');

function anthropic(command, id) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [content_block, delta] = command
    ? [
        { type: 'tool_use', id, name: 'Bash', input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify({ command }) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'Done.' },
      ];
  return named([
    { type: 'message_start', message: { id, type: 'message', role: 'assistant', model: 'm', content: [], usage } },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: command ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ]);
}

function responses(cmd, id) {
  const item = cmd
    ? {
        type: 'function_call',
        call_id: id,
        name: 'exec_command',
        arguments: JSON.stringify({ cmd, login: false, yield_time_ms: 30_000 }),
      }
    : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
  return named([
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id } },
  ]);
}

function completions(command, id) {
  const call = { name: 'bash', arguments: JSON.stringify({ command, description: 'Next step' }) };
  const delta = command ? { tool_calls: [{ index: 0, id, type: 'function', function: call }] } : { content: 'Done.' };
  const choice = { index: 0, delta: { role: 'assistant', ...delta }, finish_reason: command ? 'tool_calls' : 'stop' };
  return `${plain([{ id, object: 'chat.completion.chunk', model: 'm', choices: [choice] }])}data: [DONE]\n\n`;
}

function gemini(command) {
  const part = command ? { functionCall: { name: 'run_shell_command', args: { command } } } : { text: 'Done.' };
  return plain([{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }]);
}

const FORMATS = {
  '/messages': anthropic,
  '/responses': responses,
  '/completions': completions,
  ':streamGenerate': gemini,
};

/** In place of a command: the model ends its turn, and the script goes on only if the agent is made to. */
export const STOP = '';

/** `script` is a generator of commands. Each `yield` gives back the text of the request that follows. */
export async function scriptedModel(script) {
  const model = { url: '', failure: null, isOver: false };
  let turn = 0;
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const format = Object.entries(FORMATS).find(([path]) => request.url.includes(path))?.[1];
    if (!format || !request.url.startsWith('/') || request.url.includes('count_tokens'))
      return response.writeHead(404).end();
    let command: string | undefined;
    try {
      // A request with no shell only asks for a title or the like.
      if (/"name":"(?:bash|exec_command|run_shell_command)"/i.test(body)) {
        const step = script.next(body.replaceAll('\\n', '\n'));
        [command, model.isOver] = [step.value, step.done];
      }
    } catch (error) {
      model.failure = error;
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(format(command, `call_${++turn}`));
  });
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  onTestFinished(() => void server.close().closeAllConnections());
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}
