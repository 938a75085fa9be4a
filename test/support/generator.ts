/** A package whose `generate` script turns schema.txt into generated/api.js. */
export const generatorIn = (directory) => ({
  [`${directory}/package.json`]: { name: 'client', scripts: { generate: 'node generate.js' } },
  [`${directory}/schema.txt`]: 'orders',
  [`${directory}/generate.js`]: `const fs = require('fs');
fs.mkdirSync('generated', { recursive: true });
fs.writeFileSync('generated/api.js', fs.readFileSync('schema.txt'));
`,
});
