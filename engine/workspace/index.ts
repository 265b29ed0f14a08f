// What the host of a workspace needs: the workspace itself, and the parts from which to make its models and kernel.
export { localRunner } from "../decode/local-runner.ts"
export { messageOf, throwIfAborted, untilAborted } from "../errors.ts"
export { forwarding, invoke, RUNNER_CALLS, type CallsOf, type Runner, type RunOptions } from "../program/runner.ts"
export { Caller, checkCall, Responder, type CallMessage, type Reply } from "./rpc.ts"
