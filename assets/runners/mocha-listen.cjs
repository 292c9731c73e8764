// What Mocha is told to `--require`. Its workers load it too, and report through their parent.
if (!process.env.MOCHA_WORKER_ID) require("./mocha.cjs").listen();
