import { readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { addressNumber, parseSubnet, type Subnet } from '../shared/subnet.ts';
import { exec } from './exec.ts';

/** A VPN claims everything with two half-routes; those are a default route, not a network. */
const LARGEST_NETWORK = 2 ** 24;

function linuxRoutes(): Subnet[] {
  const littleEndian = (hex = ''): number => Buffer.from(hex, 'hex').readUInt32LE();
  const rows = readFileSync('/proc/net/route', 'utf8').trim().split('\n').slice(1);
  return rows
    .map((row) => row.split('\t'))
    .map((fields) => ({ first: littleEndian(fields[1]), size: 2 ** 32 - littleEndian(fields[7]) }));
}

/** netstat leaves out trailing zeros, and the prefix length where the digits imply it: `10.8/16`, `192.168.1`. */
async function bsdRoutes(): Promise<Subnet[]> {
  const { stdout } = await exec('netstat', ['-rn', '-f', 'inet']);
  return [...stdout.matchAll(/^(\d+(?:\.\d+){0,3})(?:\/(\d+))?\s/gm)].map(([, address = '', prefix]) => {
    const parts = address.split('.').length;
    return {
      first: addressNumber(address) * 256 ** (4 - parts),
      size: 2 ** (32 - Number(prefix ?? parts * 8)),
    };
  });
}

/** The IPv4 networks that this machine is on or has a route to. */
export async function reachableNetworks(): Promise<Subnet[]> {
  const local = Object.values(networkInterfaces()).flatMap((addresses = []) =>
    addresses.flatMap(({ cidr }) => parseSubnet(cidr ?? '') ?? []),
  );
  const routes = process.platform === 'linux' ? linuxRoutes() : await bsdRoutes();
  return [...local, ...routes].filter(({ size }) => size <= LARGEST_NETWORK);
}
