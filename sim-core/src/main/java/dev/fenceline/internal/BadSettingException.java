package dev.fenceline.internal;

/** A mistake in one of a kernel's settings, which the caller may be able to place in a file. */
public final class BadSettingException extends BadInputException {
  private final String key;

  public BadSettingException(String key, String message) {
    super(message);
    this.key = key;
  }

  /** The key, spelt as in the settings. A shape key may be one that was left at its default. */
  public String key() {
    return key;
  }
}
