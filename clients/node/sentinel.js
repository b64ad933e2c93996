// Pushes rising numbers through the sentinel that the Go test has started, until the key "stop" exists.
const { setTimeout: sleep } = require("node:timers/promises");
const Redis = require("ioredis");
const { connection } = require("./server.js");

async function main() {
  const redis = new Redis({ sentinels: [connection], name: "mymaster" });
  redis.on("error", () => {});
  for (let n = 1; ; await sleep(5)) {
    try {
      if (await redis.exists("stop")) break;
      await redis.rpush("ioredis", n);
      n++;
    } catch {
      // The same number is tried again.
    }
  }
  redis.disconnect();
}

main();
