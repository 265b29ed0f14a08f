/** The test wiki: short articles written for these tests, by title. Only the text before a heading is an introduction. */
export const ARTICLES: Record<string, string> = {
  "Ada Lovelace": `'''Ada Lovelace''' (10 December 1815 – 27 November 1852) was an English mathematician. She was born in London, the daughter of the poet Lord Byron. Her notes on the [[Analytical Engine]] of [[Charles Babbage]] hold a method for computing Bernoulli numbers.
== Legacy ==
A programming language bears her first name.`,
  "Charles Babbage": `'''Charles Babbage''' (26 December 1791 – 18 October 1871) was an English mathematician and inventor, born in London. He designed the Difference Engine and the [[Analytical Engine]], and finished neither.`,
  "Analytical Engine": `The '''Analytical Engine''' was a mechanical computer that [[Charles Babbage]] first described in 1837. It was to read its programs from punched cards. It was never built.`,
  "Alan Turing": `'''Alan Turing''' (23 June 1912 – 7 June 1954) was an English mathematician, born in London. During the Second World War he worked on ciphers at Bletchley Park. He died in Wilmslow.`,
  "Grace Hopper": `'''Grace Hopper''' (9 December 1906 – 1 January 1992) was an American computer scientist and naval officer, born in New York City. She programmed the Harvard Mark I, and her work on compilers led to COBOL.`,
  "Marie Curie": `'''Marie Curie''' (7 November 1867 – 4 July 1934) was a physicist and chemist, born in Warsaw, who worked in Paris. With her husband Pierre she discovered the elements polonium and radium. She won Nobel Prizes in 1903 and 1911.`,
  "Niels Bohr": `'''Niels Bohr''' (7 October 1885 – 18 November 1962) was a Danish physicist, born in Copenhagen. He put forward his model of the atom in 1913, and won the Nobel Prize in Physics in 1922.`,
  "Lake Baikal": `'''Lake Baikal''' is a rift lake in southern Siberia. With a depth of 1,642 metres, it is the deepest lake in the world. Hundreds of rivers feed it, and one, the Angara, flows out of it.`,
  "Lake Tanganyika": `'''Lake Tanganyika''' is a rift lake in East Africa, shared by four countries. It has a depth of 1,470 metres, second only to [[Lake Baikal]].`,
  "Eiffel Tower": `The '''Eiffel Tower''' is an iron tower in Paris. It was completed in 1889, for a world's fair. It has a height of 330 metres.`,
  "Øresund Bridge": `The '''Øresund Bridge''' carries a road and a railway between Sweden and Denmark, from Malmö to the island of Peberholm. It opened in July 2000, and is 7,845 metres long.`,
  "Sydney Opera House": `The '''Sydney Opera House''' is an arts centre on Sydney Harbour. The Danish architect Jørn Utzon designed it, and it opened in 1973.`,
  Espalier: `'''Espalier''' is the practice of training a fruit tree to grow flat against a wall or a frame. Apples and pears take to it best.`,
  "Script element": `In HTML, the '''script element''' holds code, as in <nowiki><script>alert(1)</script></nowiki>. In some chat templates, <nowiki><|im_end|></nowiki> ends a turn.`,
}
