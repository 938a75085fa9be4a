// host.docker.internal is this machine as a container sees it.
export const LOCAL_HOST = String.raw`(?:[\w-]{1,63}\.){0,8}localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1?\]|host\.docker\.internal`;

const IS_LOCAL = new RegExp(`^(?:${LOCAL_HOST}|::1?)$`, 'i');

export const isLocalHost = (host: string): boolean => IS_LOCAL.test(host);

/** For the URLs that we print for apps, which end with their port. */
export const portOfAppUrl = (url: string): number => Number(url.split(':').at(-1));
