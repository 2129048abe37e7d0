# Played by `oc runtime test`, `validate` and `diff`. To watch it: `oc runtime dev --scenario scenarios/greeting.yaml`.
workspace: greeting # this folder's files are in /workspace at the start
turns:
  - input: Write a greeting
    model:
      - {call: read, args: {path: style.txt}}
      - {call: ask, args: {text: "Whom should I greet?"}}
    expect:
      yield_reason: needs_input
      says: Whom
      calls: [{tool: read, result: Start with Hello}, ask]
      never: [write]

  - input: Ada
    model:
      - {text: Writing it., call: write, args: {path: greeting.txt, content: "Hello, Ada"}}
      - {call: bash, args: {command: "tr a-z A-Z < greeting.txt | tee loud.txt"}}
      - {call: say, args: {text: The greeting is in greeting.txt}}
      - {text: Done., optional: true} # a brain may stop once it has reported
    expect:
      yield_reason: completed
      says: [greeting.txt, {not: sorry}]
      calls:
        - {tool: write, args: {path: greeting.txt}}
        - {tool: bash, exit_code: 0, result: {regex: "^HELLO"}}
      files: {loud.txt: "HELLO, ADA"}
      sent: # what the model was given; add `system:` with a phrase of your prompt
        history: [Write a greeting, Ada]
        tools: [bash, ask]
      max_model_calls: 4
      max_tokens: 100000
