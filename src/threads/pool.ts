import { Piscina } from 'piscina';
import type * as tasks from './tasks.js';

type Tasks = typeof tasks;

/** Threads for work whose cost users control, so that it never stalls the event loop. */
export class Threads {
  private readonly pool: Piscina;

  constructor() {
    this.pool = new Piscina({
      filename: new URL('./tasks.js', import.meta.url).href,
      // Evaluation takes two at most, so one is always left for requests. Each holds up to 100 MiB.
      minThreads: 2,
      maxThreads: 3,
      idleTimeout: 10_000,
      execArgv: [],
      env: {},
      resourceLimits: { maxOldGenerationSizeMb: 1024, maxYoungGenerationSizeMb: 32 },
    });
  }

  run<Name extends keyof Tasks>(
    name: Name,
    job: Parameters<Tasks[Name]>[0],
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    return this.pool.run(job, { name });
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }
}
