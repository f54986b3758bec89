/** Drops the user and password of each URL in the text, and the value of every parameter but a git `ref`. */
export const withoutCredentials = (text: string): string =>
  text.replace(/:\/\/[^\s/@]*@/g, '://').replace(/([?&](?!ref=)[\w.-]+=)[^\s&"]*/g, '$1');
