// The server that the Go test has started.
exports.connection = { host: process.env.SERVER_HOST, port: Number(process.env.SERVER_PORT) };
