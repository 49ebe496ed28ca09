// An AWS Auto Scaling group, through the `aws` command.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

interface Description {
  MinSize: number;
  MaxSize: number;
  DesiredCapacity: number;
  NewInstancesProtectedFromScaleIn: boolean;
  Instances: { InstanceId: string; ProtectedFromScaleIn: boolean; LifecycleState: string }[];
}

const TIMEOUT_MS = 20_000;

/** cloud-init.yaml names each cluster after its instance. */
export function isRented(clusterName: string): boolean {
  return /^i-[0-9a-f]+$/.test(clusterName);
}

async function aws(...args: string[]): Promise<string> {
  const words = ['autoscaling', ...args, '--output', 'json'];
  return (await promisify(execFile)('aws', words, { timeout: TIMEOUT_MS })).stdout;
}

export class ScalingGroup {
  /** `name` is GROUP, or GROUP@AWS_REGION. */
  constructor(name: string) {
    const [group = name, region] = name.split('@');
    this.#name = group;
    this.#where = region ? ['--region', region] : [];
  }

  readonly #name: string;
  readonly #where: string[];

  async #describe(): Promise<Description> {
    const names = ['--auto-scaling-group-names', this.#name];
    const text = await aws('describe-auto-scaling-groups', ...names, ...this.#where);
    const [group] = (JSON.parse(text) as { AutoScalingGroups: Description[] }).AutoScalingGroups;
    if (!group) throw new Error(`there is no group ${this.#name}`);

    // Otherwise the group would pick what to end as it shrinks, and might pick a busy machine.
    const isExposed = group.Instances.some(
      (instance) => instance.LifecycleState === 'InService' && !instance.ProtectedFromScaleIn,
    );
    if (isExposed || !group.NewInstancesProtectedFromScaleIn)
      throw new Error(`turn on scale-in protection for ${this.#name} and all its instances`);
    return group;
  }

  /** Sets the desired size, which ends no instance. Gives the ids of its instances. */
  async resize(wanted: number): Promise<Set<string>> {
    const group = await this.#describe();
    const size = Math.min(Math.max(wanted, group.MinSize), group.MaxSize);
    if (size < wanted) console.error(`${this.#name} needs ${wanted}, above its maximum of ${size}`);
    if (size !== group.DesiredCapacity) {
      const flags = ['--auto-scaling-group-name', this.#name, '--desired-capacity', String(size)];
      await aws('set-desired-capacity', ...flags, ...this.#where);
    }
    return new Set(group.Instances.map((instance) => instance.InstanceId));
  }

  /** The group starts another only if it is then below its desired size. */
  async terminate(id: string): Promise<void> {
    const flags = ['--instance-id', id, '--no-should-decrement-desired-capacity'];
    await aws('terminate-instance-in-auto-scaling-group', ...flags, ...this.#where);
  }
}
