// Loaded before each file of `node --test`, which has a process to itself.
const { emit } = require("./events.cjs");

// The processes that a test starts inherit this option, and may exit as they like.
if (process.env.NODE_TEST_CONTEXT && !process.env.TESTDECK_IN_TEST_FILE) {
  process.env.TESTDECK_IN_TEST_FILE = "1";
  if (require("./plan.cjs").choose([process.argv[1]]).length === 0) process.exit(0);
  // Node calls a file passed if it exits with 0 at any point.
  process.on("exit", (code) => {
    const caller = /at process\.exit .*\n(.*)/.exec(new Error().stack ?? "")?.[1];
    // With --test-force-exit, the runner itself calls it at the end.
    if (code === 0 && caller && !caller.includes("node:internal/test_runner")) {
      emit("problem", { message: `${process.argv[1]} exited before its tests were done\n${caller}` });
    }
  });
}
