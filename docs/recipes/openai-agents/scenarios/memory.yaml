turns:
  - input: Count the files
    model:
      - {call: bash, args: {command: "touch a b c; echo $(ls | wc -l) files"}}
      - {call: ask, args: {text: "Shall I remove them?"}}
    expect:
      yield_reason: needs_input
      calls: [{tool: bash, result: 3 files}, ask]

  - input: Keep them
    model:
      - {call: say, args: {text: They stay.}}
      - {text: Done.}
    expect:
      yield_reason: completed
      says: They stay.
      sent:
        history: [Count the files, 3 files, Keep them]
