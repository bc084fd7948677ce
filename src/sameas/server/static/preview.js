// Asks for the whole id when its "#" was left unescaped, and so was never sent.
if (location.href.includes("#")) location.replace(location.href.replaceAll("#", "%23"));
