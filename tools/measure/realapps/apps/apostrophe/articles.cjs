// Prints the title of each article. Every article has a draft, whether or not it is published.
const { MongoClient } = require('mongodb');

(async () => {
  const client = await MongoClient.connect(`mongodb://${encodeURIComponent(`${process.cwd()}/mongo.sock`)}/site`);
  for await (const { title } of client.db().collection('aposDocs').find({ type: 'article', aposMode: 'draft' })) console.log(title);
  await client.close();
})();
