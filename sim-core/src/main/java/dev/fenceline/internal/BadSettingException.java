package dev.fenceline.internal;

/** A mistake in one of a kernel's settings, which the caller may be able to place in a file. */
public final class BadSettingException extends BadInputException {
  private final String key;
  private final boolean param;

  public BadSettingException(String key, boolean param, String message) {
    super(message);
    this.key = key;
    this.param = param;
  }

  /** The key, spelt as in the settings. A shape key may be one that was left at its default. */
  public String key() {
    return key;
  }

  /** Whether the key is a param's, and not the shape's. */
  public boolean isParam() {
    return param;
  }
}
