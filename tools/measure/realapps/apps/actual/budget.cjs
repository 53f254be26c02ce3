// Makes the budget ("seed"), or prints the transactions that the server has.
const api = require('@actual-app/api');
const { mkdtempSync } = require('node:fs');

(async () => {
  await api.init({ dataDir: mkdtempSync('client-'), serverURL: process.env.APP, password: 'fixture-pass-1', verbose: false });
  if (process.argv[2] === 'seed') {
    await api.runImport('Household', () => api.createAccount({ name: 'Checking' }, 100000));
  } else {
    await api.downloadBudget((await api.getBudgets())[0].groupId);
    console.log(JSON.stringify((await api.aqlQuery(api.q('transactions').select(['notes', 'amount']))).data));
  }
  await api.shutdown();
})();
