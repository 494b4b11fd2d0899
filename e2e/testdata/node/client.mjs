// Runs flows with the official TypeScript client, and prints what each asked and returned.
// Usage: node client.mjs '{"url" or "command", "version", "flows", "contents"}'
import assert from 'node:assert/strict';
import { Client, StreamableHTTPClientTransport, specTypeSchemas } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const { url, command, version, flows, contents, forms } = JSON.parse(process.argv[2]);

// Parsing drops what the specification does not know, so the result must equal the input.
for (const form of forms ?? []) {
  const parsed = specTypeSchemas.ElicitRequestFormParams['~standard'].validate(form);
  assert.deepEqual(parsed, { value: form });
}

const client = new Client({ name: 'test', version: '1' }, {
  capabilities: { elicitation: { form: {}, url: {} }, roots: {} },
  ...(version === '2026-07-28' && { versionNegotiation: { mode: 'auto' } }),
});
let asked = [];
client.setRequestHandler('roots/list', () => ({ roots: [] }));
client.setRequestHandler('elicitation/create', ({ params }) => {
  asked.push(params.message);
  return { action: 'accept', ...(params.mode !== 'url' && { content: contents[params.requestedSchema.required[0]] }) };
});
await client.connect(url
  ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: 'Bearer alice' } } })
  : new StdioClientTransport({ command, env: process.env }));
assert.equal(client.getNegotiatedProtocolVersion(), version);

const run = {
  tool: async (name) => (await client.callTool({ name, arguments: { amount: 25 } })).content[0].text,
  prompt: async (name) => (await client.getPrompt({ name, arguments: { amount: '25' } })).messages[0].content.text,
  resource: async (name) => (await client.readResource({ uri: `test://${name}` })).contents[0].text,
};
const results = [];
for (const { Kind, Name } of flows) {
  asked = [];
  results.push({ Kind, Name, Text: await run[Kind](Name), Asked: asked });
}
await client.close();
console.log(JSON.stringify(results));
