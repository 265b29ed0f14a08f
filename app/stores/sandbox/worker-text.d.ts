declare module "virtual:sandbox-worker" {
  const text: string
  export default text
}
