name: codex
version: 0.1.0
contract_version: "1"
sdk: codex
command: [node, dist/server.js]
setup: npm ci
build: npm run build
agent:
  model: openai/gpt-5.6-sol
  system_prompt: You are a careful engineer. Use say to report and ask when you need a decision.
image:
  base: node:22-slim
