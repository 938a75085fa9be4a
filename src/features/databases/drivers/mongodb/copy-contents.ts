import type { CollectionInfo, Db, Document } from 'mongodb';
import type { Copy } from '../driver.ts';

const isMark = (collection: string): boolean => collection.startsWith('wt-env:');

const BATCH_DOCUMENTS = 500;

/** The slow way, for the two kinds of collection that the server cannot merge into. */
async function copyThroughClient(name: string, from: Db, to: Db): Promise<void> {
  const cursor = from
    .collection(name)
    .find({}, { promoteValues: false, bsonRegExp: true, batchSize: BATCH_DOCUMENTS });
  while (await cursor.hasNext()) {
    await to.collection(name).insertMany(cursor.readBufferedDocuments(), { forceServerObjectId: true });
  }
}

async function copyDocuments(
  { name, options }: CollectionInfo,
  from: Db,
  to: Db,
  comment: string,
): Promise<void> {
  if (options?.capped || options?.timeseries) return copyThroughClient(name, from, to);
  const merge = { $merge: { into: { db: to.databaseName, coll: name }, whenMatched: 'replace' } };
  await from.collection(name).aggregate([merge], { bypassDocumentValidation: true, comment }).toArray();
}

async function copyIndexes(
  { name, options }: CollectionInfo,
  from: Db,
  to: Db,
  comment: string,
): Promise<void> {
  // By command, because the helper methods would drop the options that they do not know.
  const all: Document[] = await from.collection(name).listIndexes().toArray();
  const indexes = all
    .filter((index) => index.name !== '_id_' && !index.clustered)
    // An index that is listed without a collation has none, but one made so would inherit the collection's.
    .map((index) => (options?.collation ? { collation: { locale: 'simple' }, ...index } : index));
  if (indexes.length > 0) await to.command({ createIndexes: name, indexes, comment });
}

/** Copies collections with their options, documents and indexes, and views. `comment` tags the long operations. */
export async function copyContents(copy: Copy, from: Db, to: Db, comment: string): Promise<void> {
  const listed = await from.listCollections({}, { nameOnly: false }).toArray();
  const collections = listed.filter(({ name }) => !name.startsWith('system.') && !isMark(name));
  for (const [done, collection] of collections.entries()) {
    const options = { ...collection.options };
    // The server reports the bucket span that it derived, and refuses to be given both.
    if (options.timeseries?.granularity) delete options.timeseries.bucketMaxSpanSeconds;
    await to.command({ create: collection.name, ...options });
    if (collection.type !== 'view') {
      await copyDocuments(collection, from, to, comment);
      await copyIndexes(collection, from, to, comment);
    }
    copy.advance(done + 1, collections.length);
  }
}
