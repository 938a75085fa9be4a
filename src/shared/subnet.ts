/** A block of IPv4 addresses. */
export interface Subnet {
  first: number;
  size: number;
}

export const addressNumber = (address: string): number =>
  address.split('.').reduce((number, part) => number * 256 + Number(part), 0);

export const addressText = (number: number): string =>
  [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');

/** `undefined` for anything but an IPv4 block. */
export function parseSubnet(cidr: string): Subnet | undefined {
  const [, address, prefix] = cidr.match(/^(\d+\.\d+\.\d+\.\d+)\/(\d+)$/) ?? [];
  if (address === undefined) return undefined;
  const size = 2 ** (32 - Number(prefix));
  return { first: Math.floor(addressNumber(address) / size) * size, size };
}

export const subnetText = ({ first, size }: Subnet): string =>
  `${addressText(first)}/${32 - Math.log2(size)}`;

export const overlap = (a: Subnet, b: Subnet): boolean =>
  a.first < b.first + b.size && b.first < a.first + a.size;
