/** The healing runtime defines it, in the same script as page.js. */
declare function capture(marked: Element[], request: { isWhole: boolean; known: string[] }): string;
