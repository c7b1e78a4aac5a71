name: debugging
kit:
  debugger: {any: a debugger, Python: pdb, Node: node --inspect, Go: Delve, Rust: RUST_BACKTRACE=1}
  types: {any: a stricter type, Python: an enum or a validated dataclass, TypeScript: a discriminated union, Node: a constructor that validates, Go: a type with one constructor, Rust: an enum or a newtype}
  races: {any: a stress loop, Go: go test -race, Python: faulthandler's thread dump and a stress loop, Rust: loom}
benchmark:
  summary: Reproduce the fault, read the code along its trail, patch the line that fails, and run the tests.
  tools: [the test runner, "{debugger}", the logs, git log]
  sequence: [Reproduce the fault, Follow it back to the first wrong value, Fix it there, Keep the reproduction as a test]
  assumptions: [The fault lies near the place where it shows, There is only one cause]
  ideas:
    - "From medicine: list the possible causes, then run the test that rules out the most."
    - "From air safety: ask what let the fault through, as well as what caused it."
elements:
  - {name: A fix needs a fault that can be shown, kind: physics, reason: "Without a failure beforehand, nothing tells a fix from luck."}
  - {name: "The cause is mended, not the evidence", kind: physics, reason: "Skipping a test, widening a timeout or swallowing an error leaves the fault in place, and harder to find."}
  - name: Run it again and hope to see it
    kind: habit
    pays: true
    only_for: [race, deadlock, hang, freeze, intermittent, sometimes, randomly, occasionally, concurrent]
    reason: A fault of timing hides when it is watched, and one clean run proves nothing.
    alternatives: ["Make it frequent first, with {races}", Force the suspected order of events in a test]
  - name: Read code until the fault is seen
    kind: habit
    pays: true
    reason: Reading shows what the code was meant to do; each experiment halves where it can be wrong.
    alternatives: [Shrink the failing input until one cause is left, "Bisect mechanically, over the history or the code path"]
  - name: Patch the line that fails
    kind: habit
    pays: true
    reason: That line is often only where a bad value arrives.
    alternatives: [Fix the place where the bad value is made, "Make the bad state impossible to express, with {types}"]
  - name: Test the one reported case
    kind: habit
    reason: The same slip was usually made more than once.
    alternatives: [Search for the same pattern and test the neighbouring cases, Add a property test for the whole kind of fault]
