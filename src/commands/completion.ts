import { packagedFile } from '../system/packaged-file.ts';

export const completionScript = (shell: string): string => packagedFile(`templates/completions/${shell}`);
