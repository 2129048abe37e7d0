// OpenAI's Agents SDK, which runs the loop itself, on Responses.
import { Agent, type AgentInputItem, OpenAIProvider, Runner, setTracingDisabled, tool, user } from "@openai/agents";
import type { Context } from "../agent.js";

setTracingDisabled(true); // traces would be sent to OpenAI

export async function converse({ prompt, system, model, openai, maxTurns, signal, tools, journal, steps }: Context) {
  const agent = new Agent({
    name: "brain",
    model,
    instructions: system,
    modelSettings: { reasoning: { effort: "low" } }, // by default this model is told not to reason
    tools: tools.list.map(({ name, description = "", inputSchema: { properties = {}, required = [] } }) =>
      tool({
        name,
        description,
        parameters: { type: "object", properties, required, additionalProperties: true },
        strict: false,
        execute: async (input) => (await tools.call(name, input)).text,
      }),
    ),
    toolUseBehavior: () =>
      tools.asked
        ? { isFinalOutput: true, isInterrupted: undefined, finalOutput: "" }
        : { isFinalOutput: false, isInterrupted: undefined },
  });
  const state = journal.open<{ history: AgentInputItem[] }>({ history: [] });
  state.history.push(user(prompt));

  const result = await new Runner({ modelProvider: new OpenAIProvider(openai) }).run(agent, state.history, {
    stream: true,
    signal,
    maxTurns,
    toolExecution: { maxFunctionToolConcurrency: 1 },
    toolNotFoundBehavior: "return_error_to_model",
    errorHandlers: { maxTurns: () => ({ finalOutput: "", includeInHistory: false }) },
  });
  for await (const event of result) {
    if (event.type !== "raw_model_stream_event" || event.data.type !== "response_done") continue;
    const { output, usage } = event.data.response;
    const parts = output.flatMap((item) => (item.type === "message" && item.role === "assistant" ? item.content : []));
    const text = parts.map((part) => (part.type === "output_text" ? part.text : "")).join("");
    steps.reply(text, usage.inputTokens, usage.outputTokens);
  }
  await result.completed;
  signal.throwIfAborted();
  state.history = result.history;
}
