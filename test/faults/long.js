// npm run faults -- [KILLS] [SEED]
import { chaos } from './chaos.js';

const [kills = 200, seed = 1] = process.argv.slice(2).map(Number);
console.log(await chaos({ kills, seed }));
