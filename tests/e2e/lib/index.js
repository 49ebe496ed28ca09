// All that a test imports. tests/README.md shows how it is used.
export { Api } from './api.js';
export { ask, askTcp, askUdp, holdPort, tell } from './ask.js';
export { APP, PUPPET, puppetCommand, puppetArgv, puppetEnv, writeFiles } from './games.js';
export { newLodge, startLodge } from './lodge.js';
export { testInNamespace } from './namespace.js';
export { findProgram, hasProgram, isRoot, lacks } from './needs.js';
export { buildPath, sourcePath } from './paths.js';
export { claimPorts } from './ports.js';
export { Child, descendantsOf, isAlive, parentOf, processesUnder, run } from './processes.js';
export { until } from './until.js';
