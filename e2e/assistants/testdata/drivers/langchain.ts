import { MemorySaver } from "@langchain/langgraph";
import { MCPAdapter } from "@langchain/mcp-adapters";
import { ChatOpenAI } from "@langchain/openai";
import { type BaseMessage, createAgent, HumanMessage } from "langchain";
import { chat, connection, model, serverName } from "./chat.ts";

const checkpointer = process.argv.includes("--checkpointer") ? new MemorySaver() : undefined;
const adapter = new MCPAdapter({ servers: { [serverName]: connection } });
const agent = createAgent({
  model: new ChatOpenAI({ model: model.name, apiKey: model.apiKey, configuration: { baseURL: model.baseURL } }),
  tools: await adapter.listTools(),
  checkpointer,
});

let history: BaseMessage[] = [];
await chat(async (prompt) => {
  const messages = [...history, new HumanMessage(prompt)];
  const result = await agent.invoke({ messages }, { configurable: { thread_id: "chat" } });
  if (result.__interrupt__) {
    // To resume would start the call anew, and give this answer to whatever that asks.
    return `The agent was interrupted: ${JSON.stringify(result.__interrupt__)}`;
  }
  history = checkpointer ? [] : result.messages;
  return result.messages.at(-1)?.text ?? "";
});
await adapter.close();
