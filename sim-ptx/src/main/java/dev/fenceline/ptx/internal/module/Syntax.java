package dev.fenceline.ptx.internal.module;

import dev.fenceline.internal.Cancellation;
import java.util.function.Consumer;
import java.util.function.Function;
import org.antlr.v4.runtime.BaseErrorListener;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Recognizer;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.UnbufferedTokenStream;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.jspecify.annotations.Nullable;

/** Parses a module or a part of it, and stops at its first error or where it nests too deeply. */
final class Syntax extends BaseErrorListener {
  private static final int MAX_NESTING = 64;
  private static final int MOST_QUOTED = 40;

  private final String file;

  Syntax(String file) {
    this.file = file;
  }

  void items(Excerpt module, Consumer<PtxParser.ItemContext> reader) {
    PtxParser parser = parser(module);
    while (parser.getCurrentToken().getType() != Token.EOF) {
      reader.accept(next(parser, PtxParser::item));
    }
  }

  /** Reads the statements between a pair of braces. */
  void statements(Excerpt block, Consumer<PtxParser.StatementContext> reader) {
    PtxParser parser = parser(block);
    parser.getTokenStream().consume();
    while (!parser.getCurrentToken().getText().equals("}")) {
      reader.accept(next(parser, PtxParser::statement));
    }
  }

  PtxParser.ArgumentContext argument(Excerpt argument) {
    return next(parser(argument), PtxParser::argument);
  }

  /** Tokens and trees are many times the size of their text, so only one part's are kept. */
  private static <T> T next(PtxParser parser, Function<PtxParser, T> rule) {
    int mark = parser.getTokenStream().mark();
    T tree = rule.apply(parser);
    parser.getTokenStream().release(mark);
    return tree;
  }

  private PtxParser parser(Excerpt excerpt) {
    PtxLexer lexer =
        new PtxLexer(CharStreams.fromString(excerpt.text.toString())) {
          private int depth;

          @Override
          public Token nextToken() {
            Cancellation.check();
            Token token = super.nextToken();
            char first =
                token.getStopIndex() == token.getStartIndex() ? token.getText().charAt(0) : ' ';
            depth += "{([".indexOf(first) >= 0 ? 1 : "})]".indexOf(first) >= 0 ? -1 : 0;
            if (depth > MAX_NESTING) {
              throw spot(token).mistake("nesting is deeper than the limit of " + MAX_NESTING);
            }
            return token;
          }
        };
    lexer.setLine(excerpt.line);
    lexer.setCharPositionInLine(excerpt.column - 1);
    PtxParser parser = new PtxParser(new UnbufferedTokenStream<>(lexer));
    parser.removeErrorListeners();
    parser.addErrorListener(this);
    parser.getInterpreter().setPredictionMode(PredictionMode.SLL);
    return parser;
  }

  Spot spot(Token token) {
    return new Spot(file, token.getLine(), token.getCharPositionInLine() + 1);
  }

  @Override
  public void syntaxError(
      Recognizer<?, ?> recognizer,
      Object offending,
      int line,
      int column,
      String message,
      @Nullable RecognitionException cause) {
    Token token = (Token) offending;
    if (token.getType() == Token.EOF || token.getText().equals(".section")) {
      throw spot(token)
          .mistake(
              "the file ends in the middle of a definition; it may have been cut short, so generate it again");
    }
    String text = token.getText().lines().findFirst().orElse("");
    throw spot(token)
        .mistake(
            "unexpected `%s`; expected PTX as `nvcc -ptx` writes it, with `,` between operands and `;` after each instruction"
                .formatted(text.substring(0, Math.min(text.length(), MOST_QUOTED))));
  }
}
