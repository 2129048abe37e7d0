name: openai-agents
version: 0.1.0
contract_version: "1"
sdk: custom
command: [python, src/server.py]
setup: uv sync
agent:
  model: openai/gpt-5.6-sol
  system_prompt: You are a careful engineer. Use say to report and ask when you need a decision.
image:
  base: python:3.13-slim
  dependencies: uv
