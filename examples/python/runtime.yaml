name: python
version: 0.1.0
contract_version: "1"
sdk: claude
command: [python, src/server.py]
setup: uv sync
agent:
  model: anthropic/claude-opus-4-8
  system_prompt: You are a careful engineer. Use say to report and ask when you need a decision.
image:
  base: python:3.13-slim
  dependencies: uv
