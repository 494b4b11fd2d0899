import {
  Agent,
  type AgentInputItem,
  MCPServerStdio,
  MCPServerStreamableHttp,
  OpenAIProvider,
  Runner,
  user,
} from "@openai/agents";
import { chat, connection, model, serverName } from "./chat.ts";

const server =
  connection.url === undefined
    ? new MCPServerStdio({ name: serverName, ...connection })
    : new MCPServerStreamableHttp({ name: serverName, url: connection.url, requestInit: { headers: connection.headers } });
await server.connect();

const agent = new Agent({ name: "assistant", model: model.name, mcpServers: [server] });
const modelProvider = new OpenAIProvider({ baseURL: model.baseURL, apiKey: model.apiKey });
const runner = new Runner({ modelProvider, tracingDisabled: true });

let history: AgentInputItem[] = [];
await chat(async (prompt) => {
  const result = await runner.run(agent, [...history, user(prompt)]);
  history = result.history;
  return result.finalOutput ?? "";
});
await server.close();
