/** Whether a root-relative file is a test, or belongs to the tests. */
export const isTest = (path: string): boolean =>
  /(?:^|\/)(?:_*tests?_*|specs?|e2e|cypress)\/|[._-](?:test|spec|cy|e2e)\.\w+$|(?:^|\/)(?:test[_-][^/]+|conftest\.py)$/.test(
    path,
  );
