return {KEYS, ARGV}
