// What the drivers share: their setup, and the chat on standard input and output.
import { createInterface } from "node:readline";

type Server =
  | { name: string; command: [string, ...string[]]; env?: Record<string, string> }
  | { name: string; url: string; token: string };

interface Setup {
  server: Server;
  model: { name: string; baseURL: string; apiKey: string };
}

const setup: Setup = JSON.parse(process.env.SETUP ?? "");

export const model = setup.model;
export const serverName = setup.server.name;

/** The server, in the form that all three frameworks take. */
export const connection =
  "url" in setup.server
    ? { url: setup.server.url, headers: { Authorization: `Bearer ${setup.server.token}` } }
    : { command: setup.server.command[0], args: setup.server.command.slice(1), env: setup.server.env };

/** Answers each line with a JSON string, until the input ends. */
export async function chat(turn: (prompt: string) => Promise<string>): Promise<void> {
  for await (const prompt of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await turn(prompt)));
  }
}
