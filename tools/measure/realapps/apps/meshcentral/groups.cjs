// Prints the names of the device groups. The database file is a log, in which the last line of an id holds.
const lines = require('node:fs').readFileSync('data/meshcentral.db', 'utf8').split('\n').filter(Boolean);
const latest = new Map(lines.map((line) => JSON.parse(line)).map((doc) => [doc._id, doc]));
for (const doc of latest.values()) if (doc.type === 'mesh' && !doc.deleted) console.log(doc.name);
