// Jest shows this filter the files that it would run.
const { choose } = require("./plan.cjs");

/** Jest 30 looks for paths in the answer, and earlier versions for objects. @param {string[]} files */
module.exports = (files) => ({ filtered: choose(files).flatMap((test) => [test, { test }]) });
