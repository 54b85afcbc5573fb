import { Piscina } from 'piscina';
import type * as tasks from './tasks.js';

type Tasks = typeof tasks;

/** Threads for work whose cost users control, so that it never stalls the event loop. */
export class Threads {
  private readonly pool: Piscina;

  constructor({ warm, most }: { warm: number; most: number }) {
    this.pool = new Piscina({
      filename: new URL('./tasks.js', import.meta.url).href,
      minThreads: warm,
      maxThreads: most,
      idleTimeout: 60_000,
      execArgv: [],
      env: {},
      resourceLimits: { maxOldGenerationSizeMb: 1024, maxYoungGenerationSizeMb: 36 },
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
