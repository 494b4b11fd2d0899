import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, type ModelMessage, stepCountIs, type ToolSet } from "ai";
import { chat, connection, model } from "./chat.ts";

const client = await createMCPClient({
  transport: connection.url === undefined ? new Experimental_StdioMCPTransport(connection) : { type: "http", ...connection },
});
// The two packages each have their own copy of these types.
const tools = (await client.tools()) as ToolSet;
const provider = createOpenAICompatible({ name: "local", baseURL: model.baseURL, apiKey: model.apiKey });

const messages: ModelMessage[] = [];
await chat(async (prompt) => {
  messages.push({ role: "user", content: prompt });
  const result = await generateText({ model: provider(model.name), tools, messages, stopWhen: stepCountIs(10) });
  messages.push(...result.responseMessages);
  return result.text;
});
await client.close();
