"""The openings that have names, with all 500 ECO codes.

A line is `MOVES | ECO NAME`, and goes on from the nearest one above it that is indented by one space less. With no name
it keeps that line's. A name that starts with a colon or a comma replaces that line's from there on. A position stands
once, however it is reached.
"""

TABLE = """
# Flank openings
a3 | A00 Anderssen's Opening
a4 | A00 Ware Opening
b4 | A00 Polish Opening
 e5 Bb2 Bxb4 | A00 : Exchange Variation
c3 | A00 Saragossa Opening
d3 | A00 Mieses Opening
e3 | A00 Van 't Kruijs Opening
f3 | A00 Barnes Opening
g3 | A00 King's Fianchetto Opening
g4 | A00 Grob Opening
h3 | A00 Clemenz Opening
h4 | A00 Kádas Opening
Na3 | A00 Durkin Opening
Nc3 | A00 Van Geet Opening
Nh3 | A00 Amar Opening
b3 | A01 Nimzo-Larsen Attack
 e5 | A01 : Modern Variation
 d5 | A01 : Classical Variation
 Nf6 | A01 : Indian Variation
f4 | A02 Bird Opening
 e5 | A02 : From's Gambit
 d5 | A03 : Dutch Variation
Nf3 | A04 Réti Opening
 c5 | A04 : Sicilian Invitation
 f5 | A04 : Dutch Variation
  e4 | A04 : Lisitsin Gambit
 Nf6 | A05
  g3 | A05 King's Indian Attack
   g6 | A05 : Symmetrical Defence
 d5 | A06
  b3 | A06 Nimzo-Larsen Attack: Classical Variation
  e4 | A06 : Tennison Gambit
  g3 | A07 King's Indian Attack
   Nf6 | A07
    Bg2 c6 | A07 : Yugoslav Variation
   Bg4 | A07 : Keres Variation
   c5 Bg2 | A08 : Sicilian Variation
  c4 | A09
   d4 | A09 : Advance Variation
   dxc4 | A09 : Accepted

# English Opening
c4 | A10 English Opening
 f5 | A10 : Anglo-Dutch Defence
 b6 | A10 : English Defence
 g6 | A10 : Great Snake Variation
 c6 | A11 : Caro-Kann Defensive System
  Nf3 d5 | A11
   b3 | A12
   g3 Nf6 | A11
   e3 Nf6 | A11
 e6 | A13 : Agincourt Defence
  Nf3 d5 | A13
   g3 Nf6 Bg2 | A13 : Neo-Catalan
    dxc4 | A13 , Accepted
    Be7 O-O | A14 , Declined
  Nf3 Nf6 | A13
 Nf6 | A15 : Anglo-Indian Defence
  Nf3 | A15 , King's Knight Variation
   g6 | A15 , King's Indian Formation
  Nc3 | A16 , Queen's Knight Variation
   d5 | A16 , Anglo-Grünfeld Variation
   g6 Nf3 | A16 , King's Indian Formation
   e6 | A17 , Hedgehog System
    Nf3 | A17
     Bb4 | A17 , Nimzo-English
    e4 | A18 : Mikenas-Carls Variation
     c5 | A19 , Sicilian Variation
 e5 | A20 : King's English
  Nc3 | A21 , Reversed Sicilian
   Bb4 | A21 , Kramnik-Shirov Counterattack
   Nf6 | A22 , Two Knights Variation
    g3 | A22 , Bremen System
     c6 | A23 , Keres Variation
     g6 | A24
   Nc6 | A25 , Reversed Closed Sicilian
    g3 g6 Bg2 Bg7 | A25 , Closed System
     d3 d6 | A26
      e4 | A26 , Botvinnik System
    Nf3 | A27 , Three Knights System
     Nf6 | A28 , Four Knights Variation
      g3 | A29
       d5 | A29 , Reversed Dragon
 c5 | A30 : Symmetrical Variation
  Nf3 Nf6 | A30
   g3 b6 Bg2 Bb7 O-O e6 Nc3 | A30 , Hedgehog Defence
   d4 | A31 , Anti-Benoni Variation
    cxd4 Nxd4 e6 | A32
     Nc3 Nc6 | A33
  Nc3 | A34
   Nf6 Nf3 | A34 , Three Knights Variation
   Nc6 | A35 , Two Knights Variation
    Nf3 Nf6 | A35 , Four Knights Variation
    g3 | A36 , Fianchetto Variation
     g6 Bg2 Bg7 | A36
      e4 | A36 , Botvinnik System
      Nf3 | A37
       Nf6 | A38 , Full Symmetry Line
        O-O O-O d4 | A39 , Main Line

# 1. d4 without 1... d5 or 1... Nf6
d4 | A40 Queen's Pawn Opening
 e5 | A40 Englund Gambit
 e6 | A40 : Horwitz Defence
  c4 b6 | A40 English Defence
  c4 Bb4+ | A40 Keres Defence
 b5 | A40 Polish Defence
 b6 | A40 English Defence
 Nc6 | A40 Mikenas Defence
 g6 | A40 Modern Defence
 d6 | A41 : Rat Defence
  Nf3 Bg4 | A41 Wade Defence
  c4 g6 Nc3 Bg7 | A41 Modern Defence
   e4 | A42 : Averbakh System
 c5 | A43 Old Benoni Defence
  d5 Nf6 | A43
  d5 e5 | A44 : Semi-Benoni
 f5 | A80 Dutch Defence
  Bg5 | A80 : Hopton Attack
  Nc3 | A80 : Raphael Variation
  g3 | A81 : Fianchetto Attack
   Nf6 Bg2 g6 | A81 : Leningrad Variation
  e4 | A82 : Staunton Gambit
   fxe4 Nc3 Nf6 Bg5 | A83
  c4 | A84
   e6 | A84 : Classical Variation
   Nf6 | A84
    Nc3 | A85 : Queen's Knight Variation
    g3 | A86 : Fianchetto Variation
     g6 | A86 : Leningrad Variation
      Bg2 Bg7 Nf3 | A87
       O-O O-O d6 Nc3 | A87
        c6 | A88 , Warsaw Variation
        Nc6 | A89 , Matulović Variation
     e6 Bg2 | A90 : Classical Variation
      d5 Nf3 c6 O-O Bd6 | A90 : Stonewall Variation, Modern Variation
      Be7 | A91
       Nf3 O-O | A92
        O-O d5 | A92 : Stonewall Variation
         b3 | A93 , Botvinnik Variation
          c6 Ba3 | A94
         Nc3 | A95
        O-O d6 | A96
         Nc3 Qe8 | A97 : Ilyin-Zhenevsky Variation
          Qc2 | A98
          b3 | A99

# Indian defences
d4 Nf6 | A45 Indian Defence
 Bg5 | A45 Trompowsky Attack
  Ne4 | A45 : Main Line
  e6 | A45 : Classical Defence
 Bf4 | A45 London System
 Nf3 | A46 : Knights Variation
  c5 | A46 : Spielmann Variation
  e6 | A46
   Bg5 | A46 Torre Attack
   Bf4 | A46 London System
   e3 | A46 : Yusupov-Rubinstein System
  b6 | A47 Queen's Indian Defence
  g6 | A48 : East Indian Defence
   Bg5 | A48 Torre Attack: Fianchetto Defence
   Bf4 | A48 London System
   g3 | A49 : Fianchetto without c4
 c4 | A50
  Nc6 | A50 Black Knights' Tango
  b6 | A50 Queen's Indian Defence: Accelerated
  c6 | A50 Slav Indian Defence
  e5 | A51 Budapest Gambit
   dxe5 Ne4 | A51 : Fajarowicz Variation
   dxe5 Ng4 | A52
    Bf4 | A52 : Rubinstein Variation
    Nf3 | A52 : Adler Variation
    e4 | A52 : Alekhine Variation
  d6 | A53 Old Indian Defence
   Nc3 e5 | A53 : Ukrainian Variation
    Nf3 | A54 : Two Knights Variation
     Nbd7 e4 | A55 : Main Line
  c5 | A56 Benoni Defence
   d5 e5 | A56 : Czech Benoni
   d5 b5 | A57 Benko Gambit
    cxb5 a6 | A57 : Accepted
     b6 | A57 , Pawn Return Variation
     bxa6 | A58 : Fully Accepted
      Bxa6 Nc3 d6 e4 | A59 , Yugoslav Variation
      g6 Nc3 Bxa6 e4 | A59 , King Walk Variation
   d5 e6 | A60 Modern Benoni
    Nc3 exd5 cxd5 d6 | A60
     Nf3 g6 | A61
      g3 Bg7 Bg2 O-O | A62 : Fianchetto Variation
       O-O Nbd7 | A63
        Nd2 a6 a4 Re8 | A64
     e4 | A65 : King's Pawn Line
      g6 f4 | A66 : Pawn Storm Variation
       Bg7 Bb5+ | A67 : Taimanov Variation
       Bg7 Nf3 O-O | A68 : Four Pawns Attack
        Be2 Re8 | A69 , Main Line
      g6 Nf3 | A70 : Classical Variation
       Bg7 h3 | A70 , Modern Main Line
       Bg7 Bg5 | A71
       Bg7 Be2 O-O | A72
        O-O | A73
         a6 a4 | A74
          Bg4 | A75
         Re8 | A76 , Czerniak Defence
          Nd2 | A77
           Na6 | A78
            f3 | A79
  e6 | E00
   g3 | E00 Catalan Opening
    d5 | E00
     Nf3 | E01
     Bg2 | E01
      dxc4 | E02 : Open Defence
       Qa4+ Nbd7 Qxc4 | E03
       Nf3 | E04
        Be7 | E05 , Classical Line
         O-O O-O | E05
      Be7 Nf3 | E06 : Closed Variation
       O-O O-O | E06
        Nbd7 | E07
         Qc2 | E08
          c6 | E08
           Nbd2 | E09 , Main Line
   Nf3 | E10 : Anti-Nimzo-Indian
    c5 d5 b5 | E10 Blumenfeld Gambit
    Bb4+ | E11 Bogo-Indian Defence
     Nbd2 | E11 : Grünfeld Variation
     Bd2 Qe7 | E11 : Nimzowitsch Variation
     Bd2 a5 | E11 : Wade-Smyslov Variation
    b6 | E12 Queen's Indian Defence
     a3 | E12 : Petrosian Variation
     Nc3 | E12 : Kasparov Variation
      Bb7 Bg5 h6 Bh4 Bb4 | E13
     e3 | E14 : Spassky System
     g3 | E15 : Fianchetto Variation
      Ba6 | E15 , Nimzowitsch Variation
      Bb7 Bg2 Bb4+ | E16 : Capablanca Variation
      Bb7 Bg2 Be7 | E17 : Classical Variation
       O-O O-O Nc3 | E18 , Traditional Line
        Ne4 Qc2 Nxc3 Qxc3 | E19
   Nc3 Bb4 | E20 Nimzo-Indian Defence
    f3 | E20 : Kmoch Variation
    g3 | E20 : Romanishin Variation
    Nf3 | E21 : Three Knights Variation
    Qb3 | E22 : Spielmann Variation
     c5 dxc5 Nc6 | E23
    a3 | E24 : Sämisch Variation
     Bxc3+ bxc3 | E24
      c5 f3 d5 cxd5 | E25
      c5 e3 | E26
      O-O | E27
       e3 | E28
        c5 Bd3 Nc6 | E29
    Bg5 | E30 : Leningrad Variation
     h6 Bh4 c5 d5 d6 | E31
    Qc2 | E32 : Classical Variation
     Nc6 | E33 , Zurich Variation
     d5 | E34 , Noa Variation
      cxd5 exd5 | E35
      a3 | E36
       Bxc3+ Qxc3 Ne4 Qc2 | E37
     c5 | E38 , Berlin Variation
      dxc5 O-O | E39 , Pirc Variation
    e3 | E40 : Rubinstein System
     c5 | E41 , Hübner Variation
      Ne2 | E42
     b6 | E43 , St Petersburg Variation
      Ne2 | E44 , Fischer Variation
       Ba6 | E45 , Bronstein Variation
     O-O | E46 , Normal Variation
      Ne2 | E46 , Reshevsky Variation
      Bd3 | E47
       d5 | E48
        a3 Bxc3+ bxc3 | E49 , Botvinnik System
      Nf3 | E50
       d5 | E51
        Bd3 | E51
         b6 | E52 , Schlechter Defence
         c5 | E53 , Gligorić System
          O-O dxc4 Bxc4 | E54
           Nbd7 | E55
          O-O Nc6 | E56 , Main Line
           a3 dxc4 Bxc4 cxd4 | E57
           a3 Bxc3 bxc3 | E58
            dxc4 Bxc4 | E59
  g6 | E60 King's Indian Defence
   Nf3 | E60
   f3 | E60 : Anti-Grünfeld
    d5 | D70 Neo-Grünfeld Defence: Goglidze Attack
   g3 | E60 : Fianchetto Variation
    d5 | D70 Neo-Grünfeld Defence
     Bg2 Bg7 | D71
      cxd5 Nxd5 | D71 : Exchange Variation
       e4 Nb6 Ne2 | D72
      Nf3 | D73
       O-O cxd5 Nxd5 O-O | D74 : Delayed Exchange Variation
        c5 | D75
        Nb6 | D76
       O-O O-O | D77 : Classical Variation
        c6 | D78
         cxd5 cxd5 | D79
    Bg7 Bg2 O-O Nf3 d6 | E60
     Nc3 | E62
      Nc6 O-O a6 | E63 , Panno Variation
      c5 | E64 , Yugoslav System
       O-O | E65
        Nc6 d5 | E66
      Nbd7 | E67 , Classical Line
       O-O e5 | E67
        e4 | E68
         c6 h3 | E69
     O-O Nc6 Nc3 | E62
   Nc3 | E61
    Bg7 Nf3 | E61
     O-O Bg5 | E61 : Smyslov Variation
    Bg7 e4 | E70 : Normal Variation
     d6 | E70
      Nge2 | E70 : Kramer Variation
      h3 | E71 : Makogonov Variation
      g3 | E72 : Deferred Fianchetto
      Be2 | E73
       O-O Be3 | E73 : Semi-Averbakh System
       O-O Bg5 | E73 : Averbakh Variation
        c5 | E74
         d5 e6 | E75
      f4 | E76 : Four Pawns Attack
       O-O Be2 | E77
        c5 Nf3 | E78
         cxd4 Nxd4 Nc6 Be3 | E79
      f3 | E80 : Sämisch Variation
       O-O | E81
        Be3 b6 | E82 , Double Fianchetto
        Be3 Nc6 | E83
         Nge2 a6 Qd2 Rb8 | E84 , Panno Main Line
        Be3 e5 | E85 , Orthodox Variation
         Nge2 c6 | E86
         d5 | E87 , Closed Variation
          c6 | E88
           Nge2 cxd5 | E89
      Nf3 | E90
       O-O | E90
        h3 | E90 : Makogonov Variation
        Be2 | E91 : Classical Variation
         e5 | E92
          dxe5 | E92 : Exchange Variation
          Be3 | E92 : Gligorić System
          d5 | E92 : Petrosian Variation
           Nbd7 | E93
          O-O | E94 : Orthodox Variation
           Na6 | E94 , Glek Defence
           Nbd7 | E94 , Positional Defence
            Re1 | E95
             c6 Bf1 a5 | E96
           Nc6 | E97 , Aronin-Taimanov Defence
            d5 Ne7 | E97 , Mar del Plata Variation
             b4 | E97 , Bayonet Attack
             Ne1 | E98
              Nd7 f3 f5 | E99
    d5 | D80 Grünfeld Defence
     Bg5 | D80 : Stockholm Variation
     Qb3 | D81 : Russian Variation, Accelerated
     Bf4 | D82 : Brinckmann Attack
      Bg7 e3 O-O | D83 , Grünfeld Gambit
       cxd5 Nxd5 Nxd5 Qxd5 Bxc7 | D84
     cxd5 Nxd5 | D85 : Exchange Variation
      e4 Nxc3 bxc3 Bg7 | D85
       Nf3 | D85 , Modern Variation
       Bc4 | D86 , Classical Variation
        O-O Ne2 c5 | D87 , Spassky Variation
         O-O Nc6 Be3 cxd4 cxd4 | D88
          Bg4 f3 Na5 Bd3 Be6 | D89
     Nf3 | D90 : Three Knights Variation
      Bg7 | D90
       Bg5 | D91 , Petrosian System
       Bf4 | D92 , Hungarian Attack
        O-O e3 | D93
       e3 | D94 , Burille Variation
        O-O Qb3 | D95
       Qb3 | D96 : Russian Variation
        dxc4 Qxc4 O-O e4 | D97
         a6 | D97 , Hungarian Variation
         Bg4 | D98 , Smyslov Variation
          Be3 Nfd7 Qb3 | D99

# 1. d4 d5
d4 d5 | D00 Queen's Pawn Game
 e4 | D00 Blackmar-Diemer Gambit
 Bf4 | D00 London System: Accelerated
  Nf6 | D00
 Bg5 | D00 : Levitsky Attack
 e3 Nf6 Bd3 | D00 : Stonewall Attack
 Nc3 | D00 : Chigorin Variation
  Nf6 | D00
   Bf4 | D00 Jobava London System
   Bg5 | D01 Richter-Veresov Attack
 Nf3 | D02 : Zukertort Variation
  Nc6 | D02 : Chigorin Variation
  c5 | D02 : Krause Variation
  Nf6 | D02 : Symmetrical Variation
   g3 | D02 , Pseudo-Catalan
   Bf4 | D02 London System
    c5 e3 | D02
    e6 e3 | D02
   Bg5 | D03 Torre Attack
    e6 | D03
   e3 | D04 Colle System
    e6 | D05
     Bd3 c5 c3 | D05 : Traditional Line
     Bd3 c5 b3 | D05 : Zukertort Line
 c4 | D06 Queen's Gambit
  Bf5 | D06 Queen's Gambit Declined: Baltic Defence
  Nf6 | D06 Queen's Gambit Declined: Marshall Defence
  c5 | D06 Queen's Gambit Declined: Austrian Defence
  Nc6 | D07 Queen's Gambit Declined: Chigorin Defence
  e5 | D08 Queen's Gambit Declined: Albin Countergambit
   dxe5 d4 Nf3 Nc6 g3 | D09 , Fianchetto Variation
  c6 | D10 Slav Defence
   cxd5 cxd5 | D10 : Exchange Variation
   Nc3 e5 | D10 : Winawer Countergambit
   Nc3 Nf6 | D10
   Nf3 | D11 : Modern Line
    Nf6 | D11
     e3 | D11 : Quiet Variation
      Bf5 | D12 , Schallopp Defence
     cxd5 cxd5 | D13 : Exchange Variation
      Nc3 Nc6 | D13
       Bf4 Bf5 | D14 , Symmetrical Line
     Nc3 | D15 : Three Knights Variation
      a6 | D15 : Chebanenko Variation
      dxc4 | D15 : Two Knights Attack
       e4 | D15 : Geller Gambit
       a4 | D16 : Alapin Variation
        Bf5 | D17 : Czech Variation
         Ne5 | D17 , Krause Attack
         e3 | D18 , Dutch Variation
          e6 Bxc4 Bb4 O-O O-O Qe2 | D19
      e6 | D43 Semi-Slav Defence
       Bg5 h6 | D43 : Moscow Variation
        Bh4 | D43 : Anti-Moscow Gambit
       Bg5 dxc4 | D44 : Accepted
        e4 b5 | D44 : Botvinnik Variation
       e3 | D45 : Main Line
        Nbd7 | D45
         Qc2 | D45 : Stoltz Variation
         Bd3 | D46
          dxc4 Bxc4 | D47
           b5 | D47 : Meran Variation
            Bd3 a6 | D48
             e4 c5 e5 cxd4 Nxb5 | D49 , Blumenfeld Variation
  dxc4 | D20 Queen's Gambit Accepted
   e4 | D20 : Central Variation
   e3 | D20 : Old Variation
   Nf3 | D21 : Normal Variation
    a6 | D22 : Alekhine Defence
    Nf6 | D23
     Qa4+ | D23 : Mannheim Variation
     Nc3 | D24 : Two Knights Variation
     e3 | D25
      Bg4 | D25 : Janowski-Larsen Variation
      e6 | D26
       Bxc4 c5 | D26 : Classical Defence
        O-O a6 | D27 , Main Line
         Qe2 | D28
          b5 Bb3 Bb7 | D29
  e6 | D30 Queen's Gambit Declined
   Nf3 | D30
    Nf6 | D30
    c5 | D30 Tarrasch Defence: Pseudo-Tarrasch
    c6 | D30 : Triangle System
   Nc3 | D31 : Queen's Knight Variation
    Be7 | D31 : Alatortsev Variation
    a6 | D31 : Janowski Variation
    c6 | D31 Semi-Slav Defence: Triangle System
     e4 | D31 : Marshall Gambit
     Nf3 dxc4 | D31 : Noteboom Variation
    c5 | D32 Tarrasch Defence
     cxd5 cxd4 | D32 : Schara Gambit
     cxd5 exd5 Nf3 Nc6 | D32 : Two Knights Variation
      g3 | D33 : Rubinstein System
       Nf6 Bg2 Be7 | D34 : Prague Variation
        O-O O-O | D34 : Classical Variation
    Nf6 | D35 : Normal Defence
     cxd5 | D35 : Exchange Variation
      exd5 Bg5 | D35 , Positional Variation
       c6 Qc2 | D36 , Reshevsky Variation
     Nf3 | D37 : Three Knights Variation
      Be7 | D37
       Bf4 | D37 : Harrwitz Attack
      dxc4 | D37 : Vienna Variation
       e4 Bb4 Bg5 | D39
      Bb4 | D38 : Ragozin Defence
      c5 | D40 Semi-Tarrasch Defence
       e3 Nc6 | D40 : Symmetrical Variation
       cxd5 | D41
        Nxd5 e3 Nc6 Bd3 | D42 : Main Line
     Bg5 | D50 : Modern Variation
      Nbd7 | D51
       e3 c6 Nf3 | D52
        Qa5 | D52 : Cambridge Springs Defence
      Be7 | D53
       Nf3 | D53
       e3 O-O Rc1 | D54 : Anti-Neo-Orthodox Variation
       e3 O-O Nf3 | D55
        h6 | D55 : Neo-Orthodox Variation
         Bh4 | D56
          Ne4 | D56 : Lasker Defence
           Bxe7 Qxe7 cxd5 Nxc3 bxc3 | D57 , Main Line
          b6 | D58 : Tartakower Defence
           cxd5 Nxd5 | D59
        Nbd7 | D60 : Orthodox Defence
         Qc2 | D61 , Rubinstein Variation
          c5 cxd5 | D62
         Rc1 | D63 , Main Line
          c6 Qc2 | D64 , Rubinstein Attack
           a6 cxd5 | D65
          c6 Bd3 | D66
           dxc4 Bxc4 Nd5 | D67 , Capablanca System
            Bxe7 Qxe7 O-O Nxc3 Rxc3 e5 | D68 , Classical Variation
             dxe5 Nxe5 Nxe5 Qxe5 | D69

# 1. e4 without 1... c5, 1... e6 or 1... e5
e4 | B00 King's Pawn Opening
 Nc6 | B00 Nimzowitsch Defence
 b6 | B00 Owen Defence
  d4 | B00
 a6 | B00 St George Defence
 g5 | B00 Borg Defence
 d5 | B01 Scandinavian Defence
  exd5 Nf6 | B01 : Modern Variation
   c4 e6 | B01 : Icelandic Gambit
   d4 Bg4 | B01 : Portuguese Gambit
  exd5 Qxd5 | B01 : Mieses-Kotroc Variation
   Nc3 Qa5 | B01 : Main Line
   Nc3 Qd6 | B01 : Gubinsky-Melts Defence
   Nc3 Qd8 | B01 : Valencian Variation
 Nf6 | B02 Alekhine Defence
  Nc3 d5 | B02 : Scandinavian Variation
  e5 Nd5 c4 Nb6 c5 | B02 : Two Pawns Attack
  e5 Nd5 d4 | B03
   d6 c4 Nb6 exd6 | B03 : Exchange Variation
   d6 c4 Nb6 f4 | B03 : Four Pawns Attack
   d6 Nf3 | B04 : Modern Variation
    dxe5 | B04 , Larsen Variation
    g6 | B04 , Alburt Variation
    Bg4 | B05 , Main Line
 g6 | B06 Modern Defence
  d4 Bg7 | B06
   Nc3 d6 | B06 : Standard Defence
    f4 | B06 : Pseudo-Austrian Attack
   Nf3 d6 | B06
 d6 | B07 Pirc Defence
  d4 | B07
   Nf6 Nc3 | B07
    c6 | B07 : Czech Defence
    Nbd7 | B07 Lion Defence
    e5 | B07 Philidor Defence: Modern Move Order
    g6 | B07
     Be3 | B07 : 150 Attack
     Bg5 | B07 : Byrne Variation
     g3 | B07 : Sveshnikov System
     Nf3 | B08 : Classical Variation
      Bg7 | B08
     f4 | B09 : Austrian Attack
      Bg7 | B09
 c6 | B10 Caro-Kann Defence
  d3 | B10 : Breyer Variation
  c4 | B10 : Accelerated Panov Attack
  Nc3 d5 Nf3 | B10 : Two Knights Attack
   Bg4 | B11 , Mindeno Variation
  d4 | B12
   d5 | B12
    f3 | B12 : Fantasy Variation
    Nd2 | B12 : Modern Variation
    e5 | B12 : Advance Variation
     c5 | B12 , Botvinnik-Carls Defence
     Bf5 Nf3 | B12 , Short Variation
     Bf5 h4 | B12 , Tal Variation
     Bf5 Nc3 | B12 , Van der Wiel Attack
    exd5 | B13 : Exchange Variation
     cxd5 c4 | B13 : Panov Attack
      Nf6 Nc3 e6 | B14
      Nf6 Nc3 g6 | B14 , Fianchetto Defence
    Nc3 | B15
     g6 | B15 : Gurgenidze System
     dxe4 Nxe4 | B15 : Main Line
      Nf6 Nxf6+ exf6 | B15 : Tartakower Variation
      Nf6 Nxf6+ gxf6 | B16 : Bronstein-Larsen Variation
      Nd7 | B17 : Karpov Variation
      Bf5 | B18 : Classical Variation
       Ng3 Bg6 h4 h6 Nf3 Nd7 | B19 , Main Line

# Sicilian Defence
e4 c5 | B20 Sicilian Defence
 b4 | B20 : Wing Gambit
 b3 | B20 : Snyder Variation
 a3 | B20 : Mengarini Variation
 Bc4 | B20 : Bowdler Attack
 Ne2 | B20 : Keres Variation
 f4 | B21 : McDonnell Attack
 d4 | B21 : Smith-Morra Gambit
  cxd4 c3 dxc3 | B21 , Accepted
 c3 | B22 : Alapin Variation
  d5 exd5 Qxd5 | B22 , Barmen Defence
  Nf6 e5 Nd5 | B22
   Nf3 Nc6 | B22
   Nf3 e6 | B22
 Nc3 | B23 : Closed
  d6 f4 | B23 : Grand Prix Attack
  Nc6 f4 | B23 : Grand Prix Attack
  Nc6 g3 | B24 , Fianchetto Variation
   g6 Bg2 Bg7 d3 d6 | B25
    Be3 | B26
 Nf3 | B27
  g6 | B27 : Hyperaccelerated Dragon
  a6 | B28 : O'Kelly Variation
  Nf6 | B29 : Nimzowitsch Variation
  Nc6 | B30 : Old Sicilian
   Nc3 | B30
    e5 | B30 : Anti-Sveshnikov Variation
   Bb5 | B30 : Rossolimo Attack
    g6 | B31 , Fianchetto Variation
   d4 | B32 : Open
    cxd4 Nxd4 | B32
     e5 | B32 : Löwenthal Variation
      Nb5 d6 | B32 : Kalashnikov Variation
     Qb6 | B32 : Godiva Variation
     Nf6 | B33
      Nc3 e5 | B33 : Sveshnikov Variation
     g6 | B34 : Accelerated Dragon
      Nc3 Bg7 Be3 Nf6 | B34 , Modern Variation
       Bc4 | B35
      c4 | B36 , Maróczy Bind
       Bg7 | B37
        Be3 | B38
         Nf6 Nc3 Ng4 | B39 , Breyer Variation
  e6 | B40 : French Variation
   c3 | B40 : Delayed Alapin Variation
   d4 cxd4 Nxd4 | B40 , Open
    Nf6 Nc3 Bb4 | B40 : Pin Variation
    a6 | B41 : Kan Variation
     c4 | B41 , Maróczy Bind
     Bd3 | B42 , Modern Variation
     Nc3 | B43 , Knight Variation
    Nc6 | B44 : Taimanov Variation
     Nb5 | B44 , Szén Variation
     Nc3 | B45
      Nf6 | B45 : Four Knights Variation
      a6 | B46
      Qc7 | B47 , Bastrikov Variation
       Be3 | B48
        a6 Qd2 | B48 , English Attack
        a6 Be2 | B49
  d6 | B50 : Modern Variations
   c3 | B50 : Delayed Alapin Variation
   Bb5+ | B51 : Moscow Variation
    Bd7 | B52 , Main Line
   d4 | B53
    cxd4 Qxd4 | B53 : Chekhover Variation
    cxd4 Nxd4 | B54 : Open
     Nf6 f3 | B54 : Prins Variation
      e5 Bb5+ | B55 , Venice Attack
     Nf6 Nc3 | B56
      Nc6 | B56 : Classical Variation
       Bc4 | B57 : Sozin Attack
       Be2 | B58
        e5 | B58 : Boleslavsky Variation
         Nb3 | B59
       Bg5 | B60 : Richter-Rauzer Variation
        Bd7 Qd2 | B61 , Larsen Variation
        e6 | B62
         Qd2 | B63
          Be7 O-O-O O-O f4 | B64
           Nxd4 Qxd4 | B65
          a6 | B66
           O-O-O Bd7 | B67
            f4 Be7 | B68
             Nf3 b5 Bxf6 | B69
      g6 | B70 : Dragon Variation
       f4 | B71 , Levenfish Variation
       Be3 | B72
        Bg7 Be2 Nc6 O-O | B73 , Classical Variation
         O-O Nb3 | B74
        Bg7 f3 | B75 , Yugoslav Attack
         O-O | B76
          Qd2 Nc6 | B76
           Bc4 | B77
            Bd7 O-O-O | B78
             Qa5 Bb3 Rfc8 h4 | B79
      e6 | B80 : Scheveningen Variation
       Be3 a6 | B80 , English Attack
       g4 | B81 , Keres Attack
       f4 | B82 , Tal Variation
       Be2 | B83 , Classical Variation
        a6 | B84
         O-O Qc7 f4 Nc6 | B85
       Bc4 | B86 : Sozin Attack
        a6 | B86
         Bb3 b5 | B87 , Flank Variation
        Nc6 | B88 , Leonhardt Variation
         Be3 | B89 , Main Line
          Be7 Qe2 | B89 : Velimirović Attack
      a6 | B90 : Najdorf Variation
       Be3 | B90 , English Attack
       h3 | B90 , Adams Attack
       Bc4 | B90 , Lipnitsky Attack
       g3 | B91 , Zagreb Variation
       Be2 | B92 , Opočenský Variation
       f4 | B93 , Amsterdam Variation
       Bg5 | B94
        e6 | B95
         f4 | B96
          b5 | B96 , Polugaevsky Variation
          Qb6 | B97 , Poisoned Pawn Variation
          Be7 | B98
           Qf3 Qc7 O-O-O Nbd7 | B99 , Main Line

# French Defence
e4 e6 | C00 French Defence
 d3 | C00 : King's Indian Attack
 Qe2 | C00 : Chigorin Variation
 b3 | C00 : Horwitz Attack
 Nf3 d5 Nc3 | C00 : Two Knights Variation
 Nf3 d5 e5 c5 b4 | C00 : Wing Gambit
 Nf3 d5 exd5 exd5 | C01 : Exchange Variation
 d4 | C00
  d5 | C00
   exd5 | C01 : Exchange Variation
   e5 | C02 : Advance Variation
    c5 c3 Nc6 Nf3 | C02 , Paulsen Attack
     Qb6 Bd3 | C02 , Milner-Barry Gambit
     Bd7 | C02 , Euwe Variation
   Nd2 | C03 : Tarrasch Variation
    Be7 | C03 , Morozevich Variation
    Nc6 | C03 , Guimard Defence
     Ngf3 Nf6 | C04
    Nf6 | C05 , Closed Variation
     e5 Nfd7 Bd3 c5 c3 Nc6 Ne2 cxd4 cxd4 | C06
    c5 | C07 , Open System
     exd5 Qxd5 | C07 , Chistyakov Defence
     exd5 exd5 | C08
      Ngf3 Nc6 | C09
   Nc3 | C10 : Paulsen Variation
    dxe4 | C10 : Rubinstein Variation
     Nxe4 | C10
      Bd7 | C10 , Fort Knox Variation
    Nf6 | C11 : Classical Variation
     e5 | C11 : Steinitz Variation
      Nfd7 f4 c5 Nf3 Nc6 Be3 | C11 , Boleslavsky Variation
     Bg5 | C11
      dxe4 | C11 : Burn Variation
      Bb4 | C12 : McCutcheon Variation
      Be7 | C13
       e5 Nfd7 h4 | C13 : Alekhine-Chatard Attack
       e5 Nfd7 Bxe7 Qxe7 | C14
    Bb4 | C15 : Winawer Variation
     e5 | C16 , Advance Variation
      c5 | C17
       a3 Bxc3+ bxc3 | C18
        Ne7 | C18
         Qg4 | C18 , Poisoned Pawn Variation
         Nf3 | C19 , Positional Variation
         a4 | C19 , Smyslov Variation

# 1. e4 e5
e4 e5 | C20 King's Pawn Game
 Qh5 | C20 : Wayward Queen Attack
 Qf3 | C20 : Napoleon Attack
 Ne2 | C20 : Alapin Opening
 d4 | C21 Centre Game
  exd4 c3 | C21 Danish Gambit
  exd4 Qxd4 Nc6 | C22
   Qe3 | C22 : Paulsen Attack
 Bc4 | C23 Bishop's Opening
  Bc5 | C23 : Classical Variation
  Nf6 | C24 : Berlin Defence
   d4 | C24 : Ponziani Gambit
 Nc3 | C25 Vienna Game
  Nc6 | C25 : Max Lange Defence
   f4 | C25 : Vienna Gambit
  Nf6 | C26 : Falkbeer Variation
   g3 | C26 : Mieses Variation
   Bc4 | C26 : Stanley Variation
    Nxe4 | C27 , Frankenstein-Dracula Variation
    Nc6 | C28 , Three Knights Variation
     d3 | C28
   f4 | C29 : Vienna Gambit
 f4 | C30 King's Gambit
  Bc5 | C30 King's Gambit Declined: Classical Variation
  d5 | C31 King's Gambit Declined: Falkbeer Countergambit
   exd5 e4 d3 Nf6 | C32
  exf4 | C33 King's Gambit Accepted
   Bc4 | C33 : Bishop's Gambit
   Nf3 | C34 : King's Knight's Gambit
    d6 | C34 : Fischer Defence
    Nf6 | C34 : Schallopp Defence
    Be7 | C35 : Cunningham Defence
    d5 | C36 : Modern Defence
     exd5 | C36
    g5 | C37
     Bc4 g4 O-O | C37 : Muzio Gambit
     Bc4 Bg7 | C38 : Traditional Variation
     h4 | C39
      g4 Ne5 | C39 : Kieseritzky Gambit
      g4 Ng5 | C39 : Allgaier Gambit
 Nf3 | C40 King's Knight Opening
  f5 | C40 Latvian Gambit
  d5 | C40 Elephant Gambit
  f6 | C40 Damiano Defence
  d6 | C41 Philidor Defence
   d4 exd4 | C41 : Exchange Variation
   d4 Nd7 | C41 : Hanham Variation
   d4 Nf6 | C41 : Nimzowitsch Variation
    Nc3 Nbd7 | C41 : Lion Variation
  Nf6 | C42 Petrov's Defence
   Nc3 | C42 : Three Knights Game
   Nxe5 Nc6 | C42 : Stafford Gambit
   Nxe5 d6 Nxf7 | C42 : Cochrane Gambit
   Nxe5 d6 Nf3 Nxe4 d4 | C42 : Classical Attack
   Nxe5 d6 Nf3 Nxe4 Nc3 | C42 : Nimzowitsch Attack
   Nxe5 d6 Nf3 Nxe4 Qe2 | C42 : Cozio Attack
   d4 | C43 : Modern Attack
  Nc6 | C44 : Normal Variation
   c3 | C44 Ponziani Opening
   d4 | C44 Scotch Game
    exd4 c3 | C44 : Göring Gambit
    exd4 Bc4 | C44 : Scotch Gambit
    exd4 Nxd4 | C45
     Bc5 | C45 : Classical Variation
     Qh4 | C45 : Steinitz Variation
     Nf6 | C45 : Schmidt Variation
      Nxc6 bxc6 e5 | C45 : Mieses Variation
   Nc3 | C46 Three Knights Opening
    Nf6 | C47 Four Knights Game
     g3 | C47 : Glek System
     Bc4 | C47 : Italian Variation
     Nxe5 | C47 : Halloween Gambit
     d4 | C47 : Scotch Variation
      exd4 Nd5 | C47 , Belgrade Gambit
      exd4 Nxd4 | C47
     Bb5 | C48 : Spanish Variation
      Nd4 | C48 , Rubinstein Variation
      Bb4 | C49 , Double Spanish
   Bc4 | C50 Italian Game
    Be7 | C50 : Hungarian Defence
    d6 | C50 : Paris Defence
    Nd4 | C50 : Blackburne Shilling Gambit
    Bc5 | C50 : Giuoco Piano
     d3 | C50 : Giuoco Pianissimo
      Nf6 | C50
       O-O | C50
       Nc3 | C50 , Four Knights Variation
     b4 | C51 : Evans Gambit
      Bb6 | C51 , Declined
      Bxb4 c3 Ba5 | C52 , Main Line
     c3 | C53 : Classical Variation
      Nf6 | C54
       d3 | C54 : Giuoco Pianissimo
        d6 O-O | C54
        a6 O-O | C54
        O-O O-O | C54
       d4 | C54 , Centre Attack
        exd4 cxd4 Bb4+ Nc3 | C54 , Greco Attack
    Nf6 | C55 : Two Knights Defence
     d3 | C55 , Modern Bishop's Opening
     d4 | C55 , Open Variation
      exd4 | C55
       O-O Bc5 e5 | C55 , Max Lange Attack
       O-O Nxe4 | C56 , Anderssen Attack
     Ng5 | C57 , Knight Attack
      Bc5 | C57 , Traxler Counterattack
      d5 exd5 Nd4 | C57 , Fritz Variation
      d5 exd5 b5 | C57 , Ulvestad Variation
      d5 exd5 Nxd5 Nxf7 | C57 , Fried Liver Attack
      d5 exd5 Na5 | C58 , Polerio Defence
       Bb5+ c6 dxc6 bxc6 Be2 h6 | C59

# Ruy Lopez
e4 e5 Nf3 Nc6 Bb5 | C60 Ruy Lopez
 Nge7 | C60 : Cozio Defence
 g6 | C60 : Fianchetto Defence
 Nd4 | C61 : Bird Variation
 d6 | C62 : Steinitz Defence
 f5 | C63 : Schliemann Defence
 Bc5 | C64 : Classical Variation
 Nf6 | C65 : Berlin Defence
  d3 | C65 , Anti-Berlin Variation
  O-O d6 | C66 , Improved Steinitz Defence
  O-O Nxe4 | C67 , Open Variation
   d4 Nd6 Bxc6 dxc6 dxe5 Nf5 Qxd8+ Kxd8 | C67 , Berlin Wall
 a6 | C68 : Morphy Defence
  Bxc6 | C68 : Exchange Variation
   dxc6 O-O f6 | C69 , Gligorić Variation
   dxc6 O-O Bg4 h3 h5 | C69 , Alapin Gambit
  Ba4 | C70
   b5 Bb3 Na5 | C70 , Norwegian Variation
   d6 | C71 : Modern Steinitz Defence
    O-O | C72
    Bxc6+ bxc6 d4 | C73
    c3 | C74
     f5 | C74 , Siesta Variation
     Bd7 | C75
      d4 g6 | C76 , Fianchetto Variation
   Nf6 | C77
    d3 | C77 , Anderssen Variation
    Qe2 | C77 , Wormald Attack
    O-O | C78
     Bc5 | C78 , Møller Variation
     b5 Bb3 Bb7 | C78 , Arkhangelsk Variation
     b5 Bb3 Bc5 | C78 , Neo-Arkhangelsk Variation
     d6 | C79 , Steinitz Deferred
     Nxe4 | C80 : Open Variation
      d4 b5 Bb3 d5 dxe5 Be6 | C80
       Qe2 | C81 , Howell Attack
       c3 | C82
        Be7 | C83 , Classical Defence
     Be7 | C84 : Closed
      d3 | C84 , Martinez Variation
      Bxc6 | C85 , Delayed Exchange Variation
      Qe2 | C86 , Worrall Attack
      Re1 d6 | C87 , Averbakh Variation
      Re1 b5 Bb3 | C88
       O-O a4 | C88 , Anti-Marshall
       O-O h3 | C88 , Anti-Marshall
       O-O c3 d5 | C89 : Marshall Attack
       d6 c3 O-O | C90
        d4 | C91 , Yates Variation
        h3 | C92
         Bb7 | C92 , Zaitsev System
         Nd7 | C92 , Karpov Variation
         h6 | C93 , Smyslov Defence
         Nb8 | C94 , Breyer Defence
          d4 | C95
         Na5 | C96 , Chigorin Defence
          Bc2 c5 d4 Qc7 | C97
           Nbd2 Nc6 | C98
           Nbd2 cxd4 cxd4 | C99
"""
