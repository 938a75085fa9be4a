import { networkInterfaces } from 'node:os';
import { parseSubnet, type Subnet } from '../../shared/subnet.ts';
import { platform } from '../../system/platform.ts';

/** A VPN claims everything with two half-routes; those are a default route, not a network. */
const LARGEST_NETWORK = 2 ** 24;

/** The IPv4 networks that this machine is on or has a route to. */
export async function reachableNetworks(): Promise<Subnet[]> {
  const local = Object.values(networkInterfaces()).flatMap((addresses = []) =>
    addresses.flatMap(({ cidr }) => parseSubnet(cidr ?? '') ?? []),
  );
  return [...local, ...(await platform.routes())].filter(({ size }) => size <= LARGEST_NETWORK);
}
