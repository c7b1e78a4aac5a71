name: dependencies
kit:
  outdated: {any: the package manager's list of outdated packages, Python: pip list --outdated, Node: npm outdated, Go: go list -m -u all, Rust: cargo update --dry-run}
  warnings: {any: deprecation warnings made fatal, Python: "-W error::DeprecationWarning", Node: --throw-deprecation, Go: staticcheck, Rust: -D deprecated}
benchmark:
  summary: The version numbers are raised together, the lock file is made again, and whatever breaks is patched.
  tools: ["{outdated}", the lock file, release notes]
  sequence: [Run the tests first, Read the release notes in between, Change the manifest and the lock together, Fix what breaks, Install from scratch and test]
  assumptions: [Version numbers tell what will break, The tests touch what changed]
  ideas:
    - "From allergy testing: bring things back one at a time, so that a reaction has one cause."
elements:
  - {name: The versions must fit together, kind: physics, reason: "One package's upper bound, or the oldest runtime that you support, can hold back all the rest."}
  - {name: What is locked is what runs, kind: physics, reason: "A manifest edited without its lock file, or tested in an old environment, has changed nothing."}
  - name: Raise everything at once
    kind: habit
    pays: true
    reason: A failure then has as many suspects as there are packages.
    alternatives: ["Take one major version at a time, testing after each", "Raise them all, and bisect the set when the tests fail"]
  - name: Upgrade first and mend afterwards
    kind: habit
    pays: true
    reason: The old version usually names what will break, and how to replace it.
    alternatives: ["Clear the old version's warnings first, with {warnings}", "Make the code work on both versions, so that the upgrade is one line"]
  - name: Keep every package
    kind: habit
    reason: Some are unused, and some now repeat the standard library.
    alternatives: [Remove those that nothing imports, Replace the barely used ones with what the language provides]
