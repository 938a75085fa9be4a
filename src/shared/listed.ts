const MOST_LABELS = 6;

export function listed(labels: string[]): string {
  const more = labels.length - MOST_LABELS;
  return labels.slice(0, MOST_LABELS).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
