<?xml version="1.0" encoding="UTF-8"?>

<net version="1.20" junctionCornerDetail="5" limitTurnSpeed="5.50">

    <location netOffset="0.00,220.00" convBoundary="0.00,0.00,550.00,370.00" origBoundary="0.00,-220.00,550.00,150.00" projParameter="!"/>

    <edge id=":corner_0" function="internal">
        <lane id=":corner_0_0" index="0" speed="6.51" length="9.03" shape="348.40,107.20 348.05,104.75 347.00,103.00 345.25,101.95 342.80,101.60"/>
    </edge>
    <edge id=":corner_1" function="internal">
        <lane id=":corner_1_0" index="0" speed="8.00" length="14.19" shape="348.40,107.20 348.95,103.35 350.60,100.60 353.35,98.95 357.20,98.40"/>
    </edge>
    <edge id=":corner_2" function="internal">
        <lane id=":corner_2_0" index="0" speed="6.51" length="9.03" shape="357.20,101.60 354.75,101.95 353.00,103.00 351.95,104.75 351.60,107.20"/>
    </edge>
    <edge id=":corner_3" function="internal">
        <lane id=":corner_3_0" index="0" speed="13.89" length="14.40" shape="357.20,101.60 342.80,101.60"/>
    </edge>
    <edge id=":corner_4" function="internal">
        <lane id=":corner_4_0" index="0" speed="13.89" length="14.40" shape="342.80,98.40 357.20,98.40"/>
    </edge>
    <edge id=":corner_5" function="internal">
        <lane id=":corner_5_0" index="0" speed="8.00" length="14.19" shape="342.80,98.40 346.65,98.95 349.40,100.60 351.05,103.35 351.60,107.20"/>
    </edge>
    <edge id=":fork_0" function="internal">
        <lane id=":fork_0_0" index="0" speed="13.89" length="14.40" shape="357.20,224.80 342.80,224.80"/>
        <lane id=":fork_0_1" index="1" speed="13.89" length="14.40" shape="357.20,221.60 342.80,221.60"/>
    </edge>
    <edge id=":fork_2" function="internal">
        <lane id=":fork_2_0" index="0" speed="8.67" length="3.71" shape="357.20,221.60 353.56,220.89"/>
    </edge>
    <edge id=":fork_8" function="internal">
        <lane id=":fork_8_0" index="0" speed="8.67" length="13.14" shape="353.56,220.89 353.35,220.85 350.60,218.60 348.95,214.85 348.40,209.60"/>
    </edge>
    <edge id=":fork_3" function="internal">
        <lane id=":fork_3_0" index="0" speed="6.51" length="9.03" shape="351.60,209.60 351.95,212.05 353.00,213.80 354.75,214.85 357.20,215.20"/>
    </edge>
    <edge id=":fork_4" function="internal">
        <lane id=":fork_4_0" index="0" speed="8.67" length="16.85" shape="351.60,209.60 351.05,214.85 349.40,218.60 346.65,220.85 342.80,221.60"/>
    </edge>
    <edge id=":fork_5" function="internal">
        <lane id=":fork_5_0" index="0" speed="6.51" length="9.03" shape="342.80,215.20 345.25,214.85 347.00,213.80 348.05,212.05 348.40,209.60"/>
    </edge>
    <edge id=":fork_6" function="internal">
        <lane id=":fork_6_0" index="0" speed="13.89" length="14.40" shape="342.80,215.20 357.20,215.20"/>
        <lane id=":fork_6_1" index="1" speed="13.89" length="14.40" shape="342.80,218.40 357.20,218.40"/>
    </edge>
    <edge id=":signal_0" function="internal">
        <lane id=":signal_0_0" index="0" speed="6.51" length="9.03" shape="198.40,230.40 198.05,227.95 197.00,226.20 195.25,225.15 192.80,224.80"/>
    </edge>
    <edge id=":signal_1" function="internal">
        <lane id=":signal_1_0" index="0" speed="13.89" length="20.80" shape="198.40,230.40 198.40,209.60"/>
    </edge>
    <edge id=":signal_2" function="internal">
        <lane id=":signal_2_0" index="0" speed="8.67" length="5.56" shape="198.40,230.40 198.95,225.15 199.06,224.89"/>
    </edge>
    <edge id=":signal_14" function="internal">
        <lane id=":signal_14_0" index="0" speed="8.67" length="11.29" shape="199.06,224.89 200.60,221.40 203.35,219.15 207.20,218.40"/>
    </edge>
    <edge id=":signal_3" function="internal">
        <lane id=":signal_3_0" index="0" speed="6.51" length="9.03" shape="207.20,224.80 204.75,225.15 203.00,226.20 201.95,227.95 201.60,230.40"/>
    </edge>
    <edge id=":signal_4" function="internal">
        <lane id=":signal_4_0" index="0" speed="13.89" length="14.40" shape="207.20,224.80 192.80,224.80"/>
        <lane id=":signal_4_1" index="1" speed="13.89" length="14.40" shape="207.20,221.60 192.80,221.60"/>
    </edge>
    <edge id=":signal_6" function="internal">
        <lane id=":signal_6_0" index="0" speed="8.67" length="3.71" shape="207.20,221.60 203.56,220.89"/>
    </edge>
    <edge id=":signal_15" function="internal">
        <lane id=":signal_15_0" index="0" speed="8.67" length="13.14" shape="203.56,220.89 203.35,220.85 200.60,218.60 198.95,214.85 198.40,209.60"/>
    </edge>
    <edge id=":signal_7" function="internal">
        <lane id=":signal_7_0" index="0" speed="6.51" length="9.03" shape="201.60,209.60 201.95,212.05 203.00,213.80 204.75,214.85 207.20,215.20"/>
    </edge>
    <edge id=":signal_8" function="internal">
        <lane id=":signal_8_0" index="0" speed="13.89" length="20.80" shape="201.60,209.60 201.60,230.40"/>
    </edge>
    <edge id=":signal_9" function="internal">
        <lane id=":signal_9_0" index="0" speed="8.67" length="5.56" shape="201.60,209.60 201.05,214.85 200.94,215.11"/>
    </edge>
    <edge id=":signal_16" function="internal">
        <lane id=":signal_16_0" index="0" speed="8.67" length="11.29" shape="200.94,215.11 199.40,218.60 196.65,220.85 192.80,221.60"/>
    </edge>
    <edge id=":signal_10" function="internal">
        <lane id=":signal_10_0" index="0" speed="6.51" length="9.03" shape="192.80,215.20 195.25,214.85 197.00,213.80 198.05,212.05 198.40,209.60"/>
    </edge>
    <edge id=":signal_11" function="internal">
        <lane id=":signal_11_0" index="0" speed="13.89" length="14.40" shape="192.80,215.20 207.20,215.20"/>
        <lane id=":signal_11_1" index="1" speed="13.89" length="14.40" shape="192.80,218.40 207.20,218.40"/>
    </edge>
    <edge id=":signal_13" function="internal">
        <lane id=":signal_13_0" index="0" speed="8.67" length="3.71" shape="192.80,218.40 196.44,219.11"/>
    </edge>
    <edge id=":signal_17" function="internal">
        <lane id=":signal_17_0" index="0" speed="8.67" length="13.14" shape="196.44,219.11 196.65,219.15 199.40,221.40 201.05,225.15 201.60,230.40"/>
    </edge>
    <edge id=":square_0" function="internal">
        <lane id=":square_0_0" index="0" speed="13.89" length="14.40" shape="198.40,107.20 198.40,92.80"/>
    </edge>
    <edge id=":square_1" function="internal">
        <lane id=":square_1_0" index="0" speed="8.00" length="14.19" shape="198.40,107.20 198.95,103.35 200.60,100.60 203.35,98.95 207.20,98.40"/>
    </edge>
    <edge id=":square_2" function="internal">
        <lane id=":square_2_0" index="0" speed="6.51" length="9.03" shape="207.20,101.60 204.75,101.95 203.00,103.00 201.95,104.75 201.60,107.20"/>
    </edge>
    <edge id=":square_3" function="internal">
        <lane id=":square_3_0" index="0" speed="8.00" length="14.19" shape="207.20,101.60 203.35,101.05 200.60,99.40 198.95,96.65 198.40,92.80"/>
    </edge>
    <edge id=":square_4" function="internal">
        <lane id=":square_4_0" index="0" speed="6.51" length="9.03" shape="201.60,92.80 201.95,95.25 203.00,97.00 204.75,98.05 207.20,98.40"/>
    </edge>
    <edge id=":square_5" function="internal">
        <lane id=":square_5_0" index="0" speed="13.89" length="14.40" shape="201.60,92.80 201.60,107.20"/>
    </edge>

    <edge id="corner-farm" from="corner" to="farm" priority="1">
        <lane id="corner-farm_0" index="0" speed="13.89" length="92.80" shape="357.20,98.40 450.00,98.40"/>
    </edge>
    <edge id="corner-fork" from="corner" to="fork" priority="1">
        <lane id="corner-fork_0" index="0" speed="13.89" length="102.40" shape="351.60,107.20 351.60,209.60"/>
    </edge>
    <edge id="corner-square" from="corner" to="square" priority="1">
        <lane id="corner-square_0" index="0" speed="13.89" length="135.60" shape="342.80,101.60 207.20,101.60"/>
    </edge>
    <edge id="east-fork" from="east" to="fork" priority="3">
        <lane id="east-fork_0" index="0" speed="13.89" length="192.80" shape="550.00,224.80 357.20,224.80"/>
        <lane id="east-fork_1" index="1" speed="13.89" length="192.80" shape="550.00,221.60 357.20,221.60"/>
    </edge>
    <edge id="farm-corner" from="farm" to="corner" priority="1">
        <lane id="farm-corner_0" index="0" speed="13.89" length="92.80" shape="450.00,101.60 357.20,101.60"/>
    </edge>
    <edge id="fork-corner" from="fork" to="corner" priority="1">
        <lane id="fork-corner_0" index="0" speed="13.89" length="102.40" shape="348.40,209.60 348.40,107.20"/>
    </edge>
    <edge id="fork-east" from="fork" to="east" priority="3">
        <lane id="fork-east_0" index="0" speed="13.89" length="192.80" shape="357.20,215.20 550.00,215.20"/>
        <lane id="fork-east_1" index="1" speed="13.89" length="192.80" shape="357.20,218.40 550.00,218.40"/>
    </edge>
    <edge id="fork-signal" from="fork" to="signal" priority="3">
        <lane id="fork-signal_0" index="0" speed="13.89" length="135.60" shape="342.80,224.80 207.20,224.80"/>
        <lane id="fork-signal_1" index="1" speed="13.89" length="135.60" shape="342.80,221.60 207.20,221.60"/>
    </edge>
    <edge id="north-signal" from="north" to="signal" priority="1">
        <lane id="north-signal_0" index="0" speed="13.89" length="139.60" shape="198.40,370.00 198.40,230.40"/>
    </edge>
    <edge id="signal-fork" from="signal" to="fork" priority="3">
        <lane id="signal-fork_0" index="0" speed="13.89" length="135.60" shape="207.20,215.20 342.80,215.20"/>
        <lane id="signal-fork_1" index="1" speed="13.89" length="135.60" shape="207.20,218.40 342.80,218.40"/>
    </edge>
    <edge id="signal-north" from="signal" to="north" priority="1">
        <lane id="signal-north_0" index="0" speed="13.89" length="139.60" shape="201.60,230.40 201.60,370.00"/>
    </edge>
    <edge id="signal-square" from="signal" to="square" priority="1">
        <lane id="signal-square_0" index="0" speed="13.89" length="102.40" shape="198.40,209.60 198.40,107.20"/>
    </edge>
    <edge id="signal-west" from="signal" to="west" priority="3">
        <lane id="signal-west_0" index="0" speed="13.89" length="192.80" shape="192.80,224.80 0.00,224.80"/>
        <lane id="signal-west_1" index="1" speed="13.89" length="192.80" shape="192.80,221.60 0.00,221.60"/>
    </edge>
    <edge id="south-square" from="south" to="square" priority="1">
        <lane id="south-square_0" index="0" speed="13.89" length="92.80" shape="201.60,0.00 201.60,92.80"/>
    </edge>
    <edge id="square-corner" from="square" to="corner" priority="1">
        <lane id="square-corner_0" index="0" speed="13.89" length="135.60" shape="207.20,98.40 342.80,98.40"/>
    </edge>
    <edge id="square-signal" from="square" to="signal" priority="1">
        <lane id="square-signal_0" index="0" speed="13.89" length="102.40" shape="201.60,107.20 201.60,209.60"/>
    </edge>
    <edge id="square-south" from="square" to="south" priority="1">
        <lane id="square-south_0" index="0" speed="13.89" length="92.80" shape="198.40,92.80 198.40,0.00"/>
    </edge>
    <edge id="west-signal" from="west" to="signal" priority="3">
        <lane id="west-signal_0" index="0" speed="13.89" length="192.80" shape="0.00,215.20 192.80,215.20"/>
        <lane id="west-signal_1" index="1" speed="13.89" length="192.80" shape="0.00,218.40 192.80,218.40"/>
    </edge>

    <tlLogic id="signal" type="static" programID="0" offset="0">
        <phase duration="42" state="rrrGGGgrrrGGGg"/>
        <phase duration="3"  state="rrryyyyrrryyyy"/>
        <phase duration="42" state="GGgrrrrGGgrrrr"/>
        <phase duration="3"  state="yyyrrrryyyrrrr"/>
    </tlLogic>

    <junction id="corner" type="allway_stop" x="350.00" y="100.00" incLanes="fork-corner_0 farm-corner_0 square-corner_0" intLanes=":corner_0_0 :corner_1_0 :corner_2_0 :corner_3_0 :corner_4_0 :corner_5_0" shape="346.80,107.20 353.20,107.20 353.64,104.98 354.20,104.20 354.98,103.64 355.98,103.31 357.20,103.20 357.20,96.80 342.80,96.80 342.80,103.20 345.02,103.64 345.80,104.20 346.36,104.98 346.69,105.98">
        <request index="0" response="001000" foes="001000" cont="0"/>
        <request index="1" response="111000" foes="111000" cont="0"/>
        <request index="2" response="100000" foes="100000" cont="0"/>
        <request index="3" response="100011" foes="100011" cont="0"/>
        <request index="4" response="000010" foes="000010" cont="0"/>
        <request index="5" response="001110" foes="001110" cont="0"/>
    </junction>
    <junction id="east" type="dead_end" x="550.00" y="220.00" incLanes="fork-east_0 fork-east_1" intLanes="" shape="550.00,220.00 550.00,213.60 550.00,220.00"/>
    <junction id="farm" type="dead_end" x="450.00" y="100.00" incLanes="corner-farm_0" intLanes="" shape="450.00,100.00 450.00,96.80 450.00,100.00"/>
    <junction id="fork" type="priority" x="350.00" y="220.00" incLanes="east-fork_0 east-fork_1 corner-fork_0 signal-fork_0 signal-fork_1" intLanes=":fork_0_0 :fork_0_1 :fork_8_0 :fork_3_0 :fork_4_0 :fork_5_0 :fork_6_0 :fork_6_1" shape="357.20,226.40 357.20,213.60 354.98,213.16 354.20,212.60 353.64,211.82 353.31,210.82 353.20,209.60 346.80,209.60 346.36,211.82 345.80,212.60 345.02,213.16 344.02,213.49 342.80,213.60 342.80,226.40">
        <request index="0" response="00000000" foes="00010000" cont="0"/>
        <request index="1" response="00000000" foes="00010000" cont="0"/>
        <request index="2" response="11100000" foes="11110000" cont="1"/>
        <request index="3" response="11000000" foes="11000000" cont="0"/>
        <request index="4" response="11000111" foes="11000111" cont="0"/>
        <request index="5" response="00000000" foes="00000100" cont="0"/>
        <request index="6" response="00000000" foes="00011100" cont="0"/>
        <request index="7" response="00000000" foes="00011100" cont="0"/>
    </junction>
    <junction id="north" type="dead_end" x="200.00" y="370.00" incLanes="signal-north_0" intLanes="" shape="200.00,370.00 203.20,370.00 200.00,370.00"/>
    <junction id="signal" type="traffic_light" x="200.00" y="220.00" incLanes="north-signal_0 fork-signal_0 fork-signal_1 square-signal_0 west-signal_0 west-signal_1" intLanes=":signal_0_0 :signal_1_0 :signal_14_0 :signal_3_0 :signal_4_0 :signal_4_1 :signal_15_0 :signal_7_0 :signal_8_0 :signal_16_0 :signal_10_0 :signal_11_0 :signal_11_1 :signal_17_0" shape="196.80,230.40 203.20,230.40 203.64,228.18 204.20,227.40 204.98,226.84 205.98,226.51 207.20,226.40 207.20,213.60 204.98,213.16 204.20,212.60 203.64,211.82 203.31,210.82 203.20,209.60 196.80,209.60 196.36,211.82 195.80,212.60 195.02,213.16 194.02,213.49 192.80,213.60 192.80,226.40 195.02,226.84 195.80,227.40 196.36,228.18 196.69,229.18">
        <request index="0"  response="00000000110000" foes="00000000110000" cont="0"/>
        <request index="1"  response="11110001110000" foes="11111001110000" cont="0"/>
        <request index="2"  response="11100101110000" foes="11100101110000" cont="1"/>
        <request index="3"  response="00000000000000" foes="10000100000000" cont="0"/>
        <request index="4"  response="00000000000100" foes="10001100000111" cont="0"/>
        <request index="5"  response="00001000000100" foes="10001100000111" cont="0"/>
        <request index="6"  response="01111000000100" foes="01111100000110" cont="1"/>
        <request index="7"  response="01100000000000" foes="01100000000000" cont="0"/>
        <request index="8"  response="11100001111000" foes="11100001111100" cont="0"/>
        <request index="9"  response="11100001110010" foes="11100001110010" cont="1"/>
        <request index="10" response="00000000000000" foes="00000001000010" cont="0"/>
        <request index="11" response="00001000000000" foes="00001111000110" cont="0"/>
        <request index="12" response="00001000000100" foes="00001111000110" cont="0"/>
        <request index="13" response="00001000111100" foes="00001100111110" cont="1"/>
    </junction>
    <junction id="south" type="dead_end" x="200.00" y="0.00" incLanes="square-south_0" intLanes="" shape="200.00,0.00 196.80,0.00 200.00,0.00"/>
    <junction id="square" type="right_before_left" x="200.00" y="100.00" incLanes="signal-square_0 corner-square_0 south-square_0" intLanes=":square_0_0 :square_1_0 :square_2_0 :square_3_0 :square_4_0 :square_5_0" shape="196.80,107.20 203.20,107.20 203.64,104.98 204.20,104.20 204.98,103.64 205.98,103.31 207.20,103.20 207.20,96.80 204.98,96.36 204.20,95.80 203.64,95.02 203.31,94.02 203.20,92.80 196.80,92.80">
        <request index="0" response="000000" foes="001000" cont="0"/>
        <request index="1" response="110000" foes="111000" cont="0"/>
        <request index="2" response="000000" foes="100000" cont="0"/>
        <request index="3" response="000011" foes="100011" cont="0"/>
        <request index="4" response="000000" foes="000010" cont="0"/>
        <request index="5" response="001100" foes="001110" cont="0"/>
    </junction>
    <junction id="west" type="dead_end" x="0.00" y="220.00" incLanes="signal-west_0 signal-west_1" intLanes="" shape="0.00,220.00 0.00,226.40 0.00,220.00"/>

    <junction id=":fork_8_0" type="internal" x="353.56" y="220.89" incLanes=":fork_2_0 signal-fork_0 signal-fork_1" intLanes=":fork_4_0 :fork_5_0 :fork_6_0 :fork_6_1"/>
    <junction id=":signal_14_0" type="internal" x="199.06" y="224.89" incLanes=":signal_2_0 square-signal_0" intLanes=":signal_4_0 :signal_4_1 :signal_6_0 :signal_7_0 :signal_8_0 :signal_11_0 :signal_11_1 :signal_13_0"/>
    <junction id=":signal_15_0" type="internal" x="203.56" y="220.89" incLanes=":signal_6_0 west-signal_0 west-signal_1" intLanes=":signal_1_0 :signal_2_0 :signal_8_0 :signal_9_0 :signal_10_0 :signal_11_0 :signal_11_1"/>
    <junction id=":signal_16_0" type="internal" x="200.94" y="215.11" incLanes=":signal_9_0 north-signal_0" intLanes=":signal_0_0 :signal_1_0 :signal_4_0 :signal_4_1 :signal_6_0 :signal_11_0 :signal_11_1 :signal_13_0"/>
    <junction id=":signal_17_0" type="internal" x="196.44" y="219.11" incLanes=":signal_13_0 fork-signal_0 fork-signal_1" intLanes=":signal_1_0 :signal_2_0 :signal_3_0 :signal_4_0 :signal_4_1 :signal_8_0 :signal_9_0"/>

    <connection from="corner-fork" to="fork-east" fromLane="0" toLane="0" via=":fork_3_0" dir="r" state="m"/>
    <connection from="corner-fork" to="fork-signal" fromLane="0" toLane="1" via=":fork_4_0" dir="l" state="m"/>
    <connection from="corner-square" to="square-signal" fromLane="0" toLane="0" via=":square_2_0" dir="r" state="M"/>
    <connection from="corner-square" to="square-south" fromLane="0" toLane="0" via=":square_3_0" dir="l" state="="/>
    <connection from="east-fork" to="fork-signal" fromLane="0" toLane="0" via=":fork_0_0" dir="s" state="M"/>
    <connection from="east-fork" to="fork-signal" fromLane="1" toLane="1" via=":fork_0_1" dir="s" state="M"/>
    <connection from="east-fork" to="fork-corner" fromLane="1" toLane="0" via=":fork_2_0" dir="l" state="m"/>
    <connection from="farm-corner" to="corner-fork" fromLane="0" toLane="0" via=":corner_2_0" dir="r" state="w"/>
    <connection from="farm-corner" to="corner-square" fromLane="0" toLane="0" via=":corner_3_0" dir="s" state="w"/>
    <connection from="fork-corner" to="corner-square" fromLane="0" toLane="0" via=":corner_0_0" dir="r" state="w"/>
    <connection from="fork-corner" to="corner-farm" fromLane="0" toLane="0" via=":corner_1_0" dir="l" state="w"/>
    <connection from="fork-signal" to="signal-north" fromLane="0" toLane="0" via=":signal_3_0" tl="signal" linkIndex="3" dir="r" state="O"/>
    <connection from="fork-signal" to="signal-west" fromLane="0" toLane="0" via=":signal_4_0" tl="signal" linkIndex="4" dir="s" state="O"/>
    <connection from="fork-signal" to="signal-west" fromLane="1" toLane="1" via=":signal_4_1" tl="signal" linkIndex="5" dir="s" state="O"/>
    <connection from="fork-signal" to="signal-square" fromLane="1" toLane="0" via=":signal_6_0" tl="signal" linkIndex="6" dir="l" state="o"/>
    <connection from="north-signal" to="signal-west" fromLane="0" toLane="0" via=":signal_0_0" tl="signal" linkIndex="0" dir="r" state="o"/>
    <connection from="north-signal" to="signal-square" fromLane="0" toLane="0" via=":signal_1_0" tl="signal" linkIndex="1" dir="s" state="o"/>
    <connection from="north-signal" to="signal-fork" fromLane="0" toLane="1" via=":signal_2_0" tl="signal" linkIndex="2" dir="l" state="o"/>
    <connection from="signal-fork" to="fork-corner" fromLane="0" toLane="0" via=":fork_5_0" dir="r" state="M"/>
    <connection from="signal-fork" to="fork-east" fromLane="0" toLane="0" via=":fork_6_0" dir="s" state="M"/>
    <connection from="signal-fork" to="fork-east" fromLane="1" toLane="1" via=":fork_6_1" dir="s" state="M"/>
    <connection from="signal-square" to="square-south" fromLane="0" toLane="0" via=":square_0_0" dir="s" state="M"/>
    <connection from="signal-square" to="square-corner" fromLane="0" toLane="0" via=":square_1_0" dir="l" state="="/>
    <connection from="south-square" to="square-corner" fromLane="0" toLane="0" via=":square_4_0" dir="r" state="M"/>
    <connection from="south-square" to="square-signal" fromLane="0" toLane="0" via=":square_5_0" dir="s" state="="/>
    <connection from="square-corner" to="corner-farm" fromLane="0" toLane="0" via=":corner_4_0" dir="s" state="w"/>
    <connection from="square-corner" to="corner-fork" fromLane="0" toLane="0" via=":corner_5_0" dir="l" state="w"/>
    <connection from="square-signal" to="signal-fork" fromLane="0" toLane="0" via=":signal_7_0" tl="signal" linkIndex="7" dir="r" state="o"/>
    <connection from="square-signal" to="signal-north" fromLane="0" toLane="0" via=":signal_8_0" tl="signal" linkIndex="8" dir="s" state="o"/>
    <connection from="square-signal" to="signal-west" fromLane="0" toLane="1" via=":signal_9_0" tl="signal" linkIndex="9" dir="l" state="o"/>
    <connection from="west-signal" to="signal-square" fromLane="0" toLane="0" via=":signal_10_0" tl="signal" linkIndex="10" dir="r" state="O"/>
    <connection from="west-signal" to="signal-fork" fromLane="0" toLane="0" via=":signal_11_0" tl="signal" linkIndex="11" dir="s" state="O"/>
    <connection from="west-signal" to="signal-fork" fromLane="1" toLane="1" via=":signal_11_1" tl="signal" linkIndex="12" dir="s" state="O"/>
    <connection from="west-signal" to="signal-north" fromLane="1" toLane="0" via=":signal_13_0" tl="signal" linkIndex="13" dir="l" state="o"/>

    <connection from=":corner_0" to="corner-square" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":corner_1" to="corner-farm" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":corner_2" to="corner-fork" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":corner_3" to="corner-square" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":corner_4" to="corner-farm" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":corner_5" to="corner-fork" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":fork_0" to="fork-signal" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":fork_0" to="fork-signal" fromLane="1" toLane="1" dir="s" state="M"/>
    <connection from=":fork_2" to="fork-corner" fromLane="0" toLane="0" via=":fork_8_0" dir="l" state="m"/>
    <connection from=":fork_8" to="fork-corner" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":fork_3" to="fork-east" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":fork_4" to="fork-signal" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":fork_5" to="fork-corner" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":fork_6" to="fork-east" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":fork_6" to="fork-east" fromLane="1" toLane="1" dir="s" state="M"/>
    <connection from=":signal_0" to="signal-west" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":signal_1" to="signal-square" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":signal_2" to="signal-fork" fromLane="0" toLane="1" via=":signal_14_0" dir="l" state="m"/>
    <connection from=":signal_14" to="signal-fork" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":signal_3" to="signal-north" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":signal_4" to="signal-west" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":signal_4" to="signal-west" fromLane="1" toLane="1" dir="s" state="M"/>
    <connection from=":signal_6" to="signal-square" fromLane="0" toLane="0" via=":signal_15_0" dir="l" state="m"/>
    <connection from=":signal_15" to="signal-square" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":signal_7" to="signal-fork" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":signal_8" to="signal-north" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":signal_9" to="signal-west" fromLane="0" toLane="1" via=":signal_16_0" dir="l" state="m"/>
    <connection from=":signal_16" to="signal-west" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":signal_10" to="signal-square" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":signal_11" to="signal-fork" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":signal_11" to="signal-fork" fromLane="1" toLane="1" dir="s" state="M"/>
    <connection from=":signal_13" to="signal-north" fromLane="0" toLane="0" via=":signal_17_0" dir="l" state="m"/>
    <connection from=":signal_17" to="signal-north" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":square_0" to="square-south" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":square_1" to="square-corner" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":square_2" to="square-signal" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":square_3" to="square-south" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":square_4" to="square-corner" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":square_5" to="square-signal" fromLane="0" toLane="0" dir="s" state="M"/>

</net>
