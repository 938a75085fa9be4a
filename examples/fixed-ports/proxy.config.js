export default { target: 'http://localhost:4000' };
