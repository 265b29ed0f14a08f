let read = (): number => performance.now() * 1000

/** In microseconds. */
export function now(): number {
  return read()
}

/** For a busy machine. It counts the threads that compile and collect garbage too, and costs a microsecond a reading. */
export function countProcessorTime(): void {
  read = () => {
    const { user, system } = process.cpuUsage()
    return user + system
  }
}
